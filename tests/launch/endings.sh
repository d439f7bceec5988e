# shellcheck shell=bash disable=SC2016 # the ranks expand what is in single quotes
# Sanitized: yes
# How a job on one host ends: failures, signals, and nothing left behind.
# shellcheck source=tests/support/jobs.bash
. "$SOURCE/tests/support/jobs.bash"

# Starts two ranks that wait, each beneath a script and beside a process in a session of its own.
start_stuck_job() {
    start mpiexec -n 2 sh -c 'setsid sleep 600 & echo $! >stray.$PMI_RANK; "$0" stuck; true' \
        "$PROGRAMS/scenario"
    await all_exist pid.0 pid.1
    mapfile -t processes < <(cat pid.? stray.?)
}

test_the_status_of_ranks_that_quit_is_never_lost() {
    for _ in {1..200}; do
        run mpiexec -n 2 "$PROGRAMS/scenario" all-quit
        assert_report 5 'exited with status 5' 'before MPI_Finalize'
    done
}

test_an_abort_gives_its_code_and_keeps_what_was_printed() {
    run mpiexec -n 2 "$PROGRAMS/scenario" last-aborts 42
    assert_report 42 'MPI_Abort' 'rank 1'
    assert_output 'giving up'
    run mpiexec -n 2 sh -c '"$0" last-aborts 42; true' "$PROGRAMS/scenario"
    assert_report 42 'rank 1'
    run mpiexec -n 2 "$PROGRAMS/scenario" last-aborts 256
    assert_report 1 'rank 1'
    run "$PROGRAMS/scenario" last-aborts 42
    assert_report 42 'rank 0'
}

test_a_crash_names_the_rank_and_the_signal() {
    ulimit -c 0
    run mpiexec -n 2 "$PROGRAMS/scenario" last-crashes
    assert_report 139 'rank 1 died' 'signal 11'
}

test_a_crash_beneath_a_script_that_goes_on_ends_the_job() {
    ulimit -c 0
    run mpiexec -n 2 sh -c '"$0" last-crashes; sleep 600' "$PROGRAMS/scenario"
    assert_report 1 'rank 1' 'without MPI_Finalize'
}

test_an_exit_without_finalize_fails_the_job() {
    run mpiexec -n 3 "$PROGRAMS/scenario" last-returns
    assert_report 1 'rank 2 exited early' 'without MPI_Finalize'
}

test_an_exit_without_init_fails_the_job_whichever_comes_first() {
    run mpiexec -n 1 sh -c 'sleep 0.2; exec "$0"' "$PROGRAMS/ring" : -n 1 true
    assert_report 1 'rank 1 exited early' 'never called MPI_Init'
    run mpiexec -n 1 "$PROGRAMS/ring" : -n 1 sleep 0.2
    assert_report 1 'rank 1 exited early' 'never called MPI_Init'
    run mpiexec -n 1 sh -c '"$0"; "$0"' "$PROGRAMS/ring" : -n 1 "$PROGRAMS/ring"
    assert_report 1 'rank 1 exited early' 'a further program'
}

test_a_failure_after_finalize_lets_the_others_finish() {
    run mpiexec -n 2 "$PROGRAMS/scenario" fails-late
    assert_report 7 'rank 1 exited with status 7'
    assert_output 'rank 0 finished its work'
}

test_a_failing_command_ends_ranks_that_ignore_sigterm() {
    run mpiexec -n 2 sh -c 'trap "" TERM; touch ready.$PMI_RANK; sleep 600' \
        : -n 1 sh -c 'until [ -e ready.0 ] && [ -e ready.1 ]; do sleep 0.01; done; exit 3'
    assert_report 3 'rank 2 exited with status 3'
}

test_a_job_that_succeeds_takes_its_descendants_along() {
    start_stuck_job
    touch go
    finish
    assert_success
    is_gone "${processes[@]}" || fail "a process outlived mpiexec"
}

test_a_killed_rank_ends_every_process() {
    start_stuck_job
    kill -KILL "$(<pid.1)"
    finish
    assert_report 1 'rank 1'
    is_gone "${processes[@]}" || fail "a process outlived mpiexec"
}

test_a_killed_mpiexec_ends_every_process() {
    start_stuck_job
    kill -KILL "$job"
    await is_gone "${processes[@]}"
}

test_a_killed_agent_ends_every_process() {
    start_stuck_job
    kill -KILL "$(pgrep -P "$job")"
    finish
    assert_report 137 'agent died'
    is_gone "${processes[@]}" || fail "a process outlived mpiexec"
}

test_sigterm_lets_ranks_save_their_work() {
    local script
    for script in 'exec "$0" saver' '"$0" saver; true'; do
        rm -f pid.? out.?
        start mpiexec --set kill_delay=60 -n 2 sh -c "$script" "$PROGRAMS/scenario"
        await all_exist pid.0 pid.1
        kill -TERM "$job"
        finish
        assert_report 143 'signal 15'
        assert_equal "$(cat out.0 out.1)" $'saved\nsaved'
    done
}

test_ranks_that_ignore_a_signal_are_killed_after_the_delay() {
    start mpiexec --set kill_delay=1 -n 1 sh -c 'trap "" HUP; touch ready; sleep 600'
    await all_exist ready
    kill -HUP "$job"
    finish
    assert_report 129 'signal 1 '
}

test_a_second_interrupt_does_not_wait() {
    start mpiexec --set kill_delay=600 -n 1 \
        sh -c 'trap "touch interrupted" INT; touch ready; while :; do sleep 0.05; done'
    await all_exist ready
    kill -INT "$job"
    await all_exist interrupted
    sleep 0.3 # two that come together count as one
    kill -INT "$job"
    finish
    assert_report 130 'signal 2 '
}

test_user_signals_are_passed_on_and_nohup_is_respected() {
    start nohup mpiexec -n 2 sh -c 'exec 2>/dev/null; trap "echo got it; exit 0" USR1
        touch ready.$PMI_RANK; while :; do sleep 0.05; done'
    await all_exist ready.0 ready.1
    kill -HUP "$job"
    kill -USR1 "$job"
    finish
    assert_success
    assert_lines 'got it' 'got it'
}

test_a_suspended_job_goes_on() {
    start_stuck_job
    kill -TSTP "$job"
    await is_stopped "$job"
    await is_stopped "$(<pid.0)"
    await is_stopped "$(<pid.1)"
    touch go
    kill -CONT "$job"
    finish
    assert_success
}

test_a_time_limit_ends_the_job() {
    run env MPIEXEC_TIMEOUT=1 mpiexec -n 2 "$PROGRAMS/scenario" stuck
    assert_report 110 'time limit'
    run env MPIEXEC_TIMEOUT=1 mpiexec --timeout 600 -n 1 sleep 1.2
    assert_success
}
