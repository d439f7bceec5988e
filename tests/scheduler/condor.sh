# shellcheck shell=bash
# HTCondor's parallel universe.
# Exclusive: scheduler
# shellcheck source=tests/scheduler/scheduler.bash
. "$SOURCE/tests/scheduler/scheduler.bash"

# Like `run`, for the job that was submitted last.
collect() {
    # shellcheck disable=SC2034 # `fail` shows it
    last_command="condor_submit job"
    # The test's own time limit is the deadline: under load, hpcc takes its time.
    until grep -qE '^(005|009|012) ' mpi.log; do sleep 0.05; done
    cat mpi.out.* >"$OUT"
    cat mpi.err.* >"$ERR"
    status=$(sed -n '/^005 /,$s/.*return value \([0-9]*\).*/\1/p' mpi.log)
    [[ $status ]] || fail "the job did not end by itself: $(<mpi.log)"
}

the_example_works_as_it_stands() {
    "$BUILD/bin/mpicc" -c "$SOURCE/examples/hello.c"
    "$PREFIX/bin/mpicc" hello.o -o hello
    cp "$SOURCE/examples/condor.submit" job
    as_user condor_submit -terse job >/dev/null
    collect
    assert_success
    assert_count "$OUT" 'of 4' 4
}

a_script_runs_one_job_after_another() {
    prepare_hpcc
    condor_submit_script 2 'request_cpus = 2' <<'END'
ulimit -Sn 200
mpiexec sh -c 'echo $_CONDOR_PROCNO $(ulimit -n) >>slots; exec ./ring' &&
    mpiexec -n 1 touch alone && mpiexec -n 3 --bind-to none hpcc
END
    collect
    assert_ring 4
    assert_equal "$(sort slots | xargs)" '0 200 0 200 1 200 1 200'
    all_exist alone
    assert_hpcc_passed
}

a_crash_ends_the_job() {
    condor_submit_script 2 'request_cpus = 2' <<<'exec mpiexec ./scenario last-crashes'
    collect
    assert_report 139 'rank 3 died'
}

test_slots_on_different_machines() {
    TESTBED_SLOTS=1 condor_up
    steps the_example_works_as_it_stands a_script_runs_one_job_after_another a_crash_ends_the_job
}

slots_of_one_machine_share_memory() {
    condor_submit_script 4 <<<'mpiexec ./scenario where'
    collect
    assert_success
    assert_count "$OUT" '^rank [0-3] program 0 of 2 on tb[12]$' 4
}

a_slot_that_never_calls_is_named() {
    # shellcheck disable=SC2016 # the job's shell expands it
    condor_submit_script 2 <<<'[ $_CONDOR_PROCNO = 1 ] || MUSTER_MEET_TIMEOUT=1 mpiexec ./ring'
    collect
    assert_report 2 'node 1 of the job' 'call mpiexec in every slot'
}

condor_rm_ends_the_job() {
    condor_submit_script 4 <<<'mpiexec setsid -w ./scenario stuck; true'
    await all_exist pid.{0..3}
    as_user condor_rm -all >/dev/null
    # HTCondor itself would wait for 30 s.
    local start=$SECONDS
    await nothing_is_left
    ((SECONDS - start < 20)) || fail "the job outlived condor_rm"
}

test_slots_that_share_machines() {
    condor_up
    steps slots_of_one_machine_share_memory a_slot_that_never_calls_is_named condor_rm_ends_the_job
}
