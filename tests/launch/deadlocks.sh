# shellcheck shell=bash disable=SC2016 # the ranks expand what is in single quotes
# Sanitized: yes
# A deadlock is reported and ends its job, and nothing else does.
# shellcheck source=tests/support/deadlocks.bash
. "$SOURCE/tests/support/deadlocks.bash"

test_classic_deadlocks() {
    check_classic_deadlocks
}

test_classic_deadlocks_over_tcp() {
    MUSTER_NET=tcp check_classic_deadlocks
}

beside_idle_threads() {
    run "${launch[@]}" idle-pool
    assert_report 35 'blocked in MPI_Recv'
}

after_a_peer_has_left() {
    run "${launch[@]}" abandoned
    assert_report 35 ': exited' 'waits to receive from rank 0 with tag 7'
}

in_a_scripts_second_program() {
    launch=(mpiexec -n 2 sh -c '"$0" sleeps 0; "$0" "$1"; true' "$PROGRAMS/deadlock")
    deadlocks both-receive 'blocked in MPI_Recv'
}

of_one_rank() {
    launch=(mpiexec -n 1 "$PROGRAMS/deadlock")
    deadlocks both-receive 'Who waits for whom: 0 -> 0'
}

of_many_ranks() {
    launch=(mpiexec -n 40 "$PROGRAMS/deadlock")
    deadlocks synchronous-ring '-> ... -> 0 (a cycle of 40 ranks)' 'Ranks 0-39 on' \
        'waits to send to rank [1, 2, 3, 4, 5, 6, ...] with tag [0, 1, 2, 3, 4, 5, ...]'
    assert_count "$ERR" 'blocked in' 1
}

test_deadlocks_in_other_surroundings() {
    meanwhile beside_idle_threads
    meanwhile after_a_peer_has_left
    meanwhile in_a_scripts_second_program
    meanwhile of_one_rank
    meanwhile of_many_ranks
    MUSTER_PROGRESS_THREAD=on meanwhile deadlocks both-send
    await_checks
}

is_late_to_start() {
    launch=(mpiexec -n 2 sh -c 'sleep $((PMI_RANK * 4)); exec "$0" sleeps 0' "$PROGRAMS/deadlock")
    is_healthy sleeps
}

test_slow_jobs_get_no_message() {
    meanwhile is_late_to_start
    MUSTER_PROGRESS_THREAD=on meanwhile is_healthy reduces
    MUSTER_NET=tcp meanwhile is_healthy passes-token
    check_healthy_jobs computes sleeps reads tests thread-sends passes-token accepts spawns
}

# is_only_noted TEXT ARGUMENT...: the job gets one note, and is still there two seconds later.
is_only_noted() {
    start mpiexec -n 2 "${@:2}"
    await grep -qs 'blocked in MPI_Recv' "$ERR"
    sleep 2
    assert_count "$ERR" '^muster: ' 1
    assert_contains "$ERR" "$1"
}

with_threads() {
    is_only_noted 'has threads that may call MPI' "$PROGRAMS/deadlock" parked-thread
    kill -USR1 "$job"
    finish
    assert_status 0
}

# is_noted_until_killed TEXT ARGUMENT...
is_noted_until_killed() {
    is_only_noted "$@"
    kill "$job"
    finish
    assert_status 143
}

when_turned_off() {
    run mpiexec --set deadlock=off --timeout 3 -n 2 "$PROGRAMS/deadlock" both-receive
    assert_report 110 'time limit'
}

test_what_is_not_proven_or_not_wanted_is_left_running() {
    need strace
    meanwhile with_threads
    meanwhile is_noted_until_killed 'a rank is traced' \
        strace -o /dev/null "$PROGRAMS/deadlock" both-receive
    meanwhile is_noted_until_killed 'in a deadlock. It is left running' \
        --set deadlock=report "$PROGRAMS/deadlock" both-receive
    meanwhile when_turned_off
    await_checks
}

# The stopped rank last said that it waits, and its release lies unread in its ring.
test_a_stopped_rank_is_no_deadlock() {
    start mpiexec -n 2 "$PROGRAMS/scenario" stuck
    await all_exist pid.0 pid.1
    sleep 0.5
    kill -STOP "$(<pid.1)"
    await is_stopped "$(<pid.1)"
    touch go
    sleep 2.5
    kill -CONT "$(<pid.1)"
    finish
    assert_success
}
