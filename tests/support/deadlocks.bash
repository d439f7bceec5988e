# shellcheck shell=bash
# The jobs of tests/programs/deadlock.c. They mostly sleep, so many are checked at once.
# shellcheck source=tests/support/jobs.bash
. "$SOURCE/tests/support/jobs.bash"

# The command that starts a job of two ranks, but for the program's arguments.
launch=(mpiexec -n 2 "$PROGRAMS/deadlock")
checks=() batch_size=20

# meanwhile COMMAND...: runs a check in the background, with output files of its own.
meanwhile() {
    ((${#checks[@]} < batch_size)) || await_checks
    OUT=$OUT.${#checks[@]} ERR=$ERR.${#checks[@]} "$@" &
    checks+=($!)
}

await_checks() {
    local pid failed=0
    for pid in "${checks[@]}"; do wait "$pid" || failed=$((failed + 1)); done
    checks=()
    assert_equal "$failed" 0
}

# line_of NAME: how a report names the line that is marked so.
line_of() {
    echo "at deadlock.c:$(grep -nF "/* $1 */" "$SOURCE/tests/programs/deadlock.c" | cut -d: -f1) in"
}

# deadlocks NAME TEXT...
deadlocks() {
    run "${launch[@]}" "$1"
    assert_report 35 'because of a deadlock' "$(line_of "$1")" "${@:2}"
}

check_classic_deadlocks() {
    local cycle='Who waits for whom: 0 -> 1 -> 0' world='on MPI_COMM_WORLD'
    meanwhile deadlocks both-receive "$cycle" 'blocked in MPI_Recv' \
        "waits to receive from rank 1 with tag 7 $world"
    meanwhile deadlocks both-send "$cycle" 'blocked in MPI_Send' \
        "waits to send to rank 0 with tag 3 $world"
    meanwhile deadlocks synchronous-ring "$cycle" 'blocked in MPI_Ssend' \
        "holds a message from rank 1 with tag 1 $world"
    meanwhile deadlocks wrong-tag 'blocked in MPI_Finalize' \
        "waits to receive from rank 0 with tag 7 $world" \
        "holds a message from rank 0 with tag 8 $world: only the tag differs"
    meanwhile deadlocks wrong-communicator 'blocked in MPI_Probe' \
        'waits to receive from rank 0 (1 there) with tag 7 on rows?[0m' \
        'only the communicator differs'
    meanwhile deadlocks missed-barrier 'blocked in MPI_Barrier' \
        "waits for rank 0 in a collective $world" 'receive from any rank with any tag'
    meanwhile deadlocks crossed-collectives "$cycle" 'blocked in MPI_Allreduce' \
        '(unnamed, of size 2)'
    meanwhile deadlocks different-roots "$cycle" 'blocked in MPI_Bcast'
    meanwhile deadlocks missing-message "$cycle" 'blocked in MPI_Waitall' \
        'waits to receive from rank 0 with tag 2'
    meanwhile deadlocks crossed-locks 'blocked in MPI_Win_' \
        'waits for access to the window of rank 1'
    await_checks
}

# is_healthy NAME: rank 0 holds the other up for four times as long as a
# proof takes.
is_healthy() {
    run "${launch[@]}" "$1" 4 < <(sleep 4 && echo x)
    assert_success
}

check_healthy_jobs() {
    local name
    for name; do meanwhile is_healthy "$name"; done
    await_checks
}
