# shellcheck shell=bash
# Sanitized: yes
# Spawned jobs, connected jobs and sessions: how they start and end.
# shellcheck source=tests/support/jobs.bash
. "$SOURCE/tests/support/jobs.bash"
dynamic=$PROGRAMS/dynamic

check_children_are_awaited() {
    run "$@" "$dynamic" outlive 0
    assert_success
    assert_lines "child 0 is done" "child 1 is done"
}

test_mpiexec_waits_for_disconnected_children() {
    check_children_are_awaited mpiexec -n 2
}

test_a_job_of_one_waits_for_disconnected_children() {
    check_children_are_awaited
}

test_a_job_under_a_foreign_launcher_spawns() {
    need mpiexec.mpich
    check_children_are_awaited mpiexec.mpich -n 2
}

test_the_status_of_a_disconnected_child_is_passed_on() {
    run "$dynamic" outlive 7
    assert_report 7 "spawned by this job" "exited with status 7"
    assert_lines "child 0 is done" "child 1 is done"
}

test_a_dead_child_ends_parents_that_compute() {
    run mpiexec -n 2 "$dynamic" fail child
    assert_report 137 "dynamic, spawned on rank 0" "rank 1 died"
}

test_windows_and_files_keep_jobs_connected() {
    local object
    for object in window file; do
        rm -f disconnected
        run mpiexec -n 1 "$dynamic" linger "$object"
        assert_failure
        assert_count "$ERR" 'spawned by this job|deadlock' 0
    done
}

test_a_child_aborts_a_job_of_one() {
    run "$dynamic" fail child 9
    assert_report 9 "MPI_Abort was called on rank 1" "error code 9"
}

test_an_aborting_parent_takes_its_children_along() {
    run mpiexec -n 2 "$dynamic" fail parent 5
    assert_report 5 "MPI_Abort was called on rank 0"
}

nothing_runs_here() {
    local process
    for process in $(pgrep -x 'dynamic|mpiexec'); do
        [[ ! /proc/$process/cwd -ef . ]] || return 1
    done
}

test_a_killed_job_of_one_leaves_no_child() {
    run "$dynamic" fail parent
    assert_status 137
    await nothing_runs_here
}

test_jobs_of_one_connect() {
    "$dynamic" server >served &
    run "$dynamic" client
    wait $!
    assert_success
    assert_output "size 2 sum 1"
    assert_equal "$(<served)" "size 2 sum 1"
}

test_another_job_finds_a_name_until_its_publisher_ends() {
    mpiexec -n 2 "$dynamic" server >served &
    run mpiexec -n 3 "$dynamic" client look
    wait $!
    assert_success
    assert_count "$OUT" '^size 5 sum 10$' 3
    run "$dynamic" client look
    assert_failure
    assert_contains "$ERR" "(MPI_ERR_NAME)"
}

test_a_dead_client_ends_its_server() {
    mpiexec -n 2 "$dynamic" client die 2>/dev/null &
    run mpiexec -n 2 "$dynamic" server
    wait $! || true
    assert_report 1 "of a connected job"
}

test_a_session_does_not_need_ranks_that_use_no_mpi() {
    run mpiexec -n 1 "$dynamic" session self : -n 1 true
    assert_success
}

test_a_session_does_not_wait_for_ever_for_such_a_rank() {
    run mpiexec -n 1 "$dynamic" session all : -n 1 true
    assert_report 1 "rank 1 exited early"
}

test_a_session_left_open_fails_the_job() {
    run mpiexec -n 1 "$dynamic" session open
    assert_report 1 "exited early"
}

test_a_session_has_no_predefined_communicators() {
    run "$dynamic" session world
    assert_failure
    assert_contains "$ERR" "MPI_Comm_create_from_group"
}

test_sessions_restart_under_a_foreign_launcher() {
    need mpiexec.mpich
    MUSTER_NET=tcp run mpiexec.mpich -n 3 "$dynamic" session all
    assert_success
}
