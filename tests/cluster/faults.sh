# shellcheck shell=bash disable=SC2016 # the ranks expand what is in single quotes
# Whatever dies, a job on several hosts ends whole; what only pauses does not end it.
# shellcheck source=tests/cluster/cluster.bash
. "$SOURCE/tests/cluster/cluster.bash"

# Two ranks wait on each of two hosts, beneath a script and beside a process in its own session.
start_stuck_job() {
    rm -f pid.? go
    start mpiexec "$@" -host tb1:2,tb2:2 sh -c 'setsid sleep 600 & ./scenario stuck; true'
    await all_exist pid.{0..3}
}

test_a_rank_that_crashes_or_exits_early() {
    cluster_up 2
    ulimit -c 0
    run mpiexec -host tb1:2,tb2:2 sh -c 'setsid sleep 600 & exec ./scenario last-crashes'
    assert_report 139 'rank 3 died on tb2' 'signal 11'
    await nothing_is_left
    run mpiexec -host tb0,tb1,tb2 ./scenario last-returns
    assert_report 1 'rank 2 exited early on tb2'
    await nothing_is_left
}

test_either_process_of_mpiexec_is_killed() {
    cluster_up 2
    local process
    for process in front agent; do
        start_stuck_job
        signal_mpiexec KILL tb0 $process
        finish
        assert_status 137
        await nothing_is_left
    done
}

test_either_process_of_an_agent_is_killed() {
    cluster_up 2
    local process
    for process in front agent; do
        start_stuck_job
        signal_mpiexec KILL tb2 $process
        finish
        assert_report 1 'on tb2' agent
        await nothing_is_left
    done
}

test_a_link_is_cut() {
    cluster_up 2
    start_stuck_job --set host_timeout=3
    testbed link tb2 down
    finish
    assert_report 1 'on tb2' 'silent for 3 s'
    await nothing_is_left
}

test_sigterm_lets_ranks_on_every_host_save_their_work() {
    cluster_up 2
    start mpiexec --set kill_delay=60 -n 2 -host tb1,tb2 ./scenario saver
    await all_exist pid.0 pid.1
    signal_mpiexec TERM tb0 front
    finish
    assert_report 143 'signal 15'
    assert_equal "$(cat out.0 out.1)" $'saved\nsaved'
}

rank_is_stopped() {
    [[ $(testbed on "$2" ps -o stat= -p "$(<"pid.$1")") == T* ]]
}

test_a_job_that_is_suspended_or_held_in_a_debugger_survives() {
    cluster_up 2
    start_stuck_job --set host_timeout=3
    testbed on tb1 kill -STOP "$(<pid.1)"
    signal_mpiexec TSTP tb0 front
    await rank_is_stopped 3 tb2
    sleep 4 # longer than a host may be silent
    touch go
    signal_mpiexec CONT tb0 front
    # nsenter, through which the test runs mpiexec, stops when its child does.
    pgrep -r T -f "^nsenter .*$PREFIX/bin/mpiexec" | xargs -r kill -CONT
    finish
    assert_success
}
