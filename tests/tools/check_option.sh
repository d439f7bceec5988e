# shellcheck shell=bash
# Sanitized: yes
# mpiexec --check.
# shellcheck source=tests/support/jobs.bash
. "$SOURCE/tests/support/jobs.bash"
# shellcheck source=tests/support/abis.bash
. "$SOURCE/tests/support/abis.bash"

# assert_caught MISTAKE TEXT...
assert_caught() {
    run mpiexec --check -n 3 "${program-$PROGRAMS/mismatch}" "$1"
    assert_report 1 "${@:2}"
}

test_mismatched_calls() {
    assert_caught call 'mismatched collectives' 'on MPI_COMM_WORLD' 'called MPI_Bcast' 'rank 2 called MPI_Barrier'
    assert_caught finalize 'called MPI_Bcast' 'rank 2 called MPI_Finalize'
    assert_caught root 'mismatched roots' 'in MPI_Bcast' 'names root 0' 'rank 2 names root 1'
    assert_caught op 'mismatched operations' 'on solver' 'uses MPI_SUM' 'rank 2 uses MPI_MAX'
}

test_mismatched_counts() {
    assert_caught count 'mismatched counts' '4 MPI_INT (16 bytes)' 'rank 2 passes 3 MPI_INT (12 bytes)'
    assert_caught gatherv 'rank 2 passes 2 MPI_INT (8 bytes), but rank 0 expects 3 MPI_INT'
    assert_caught recvcounts 'mismatched counts' 'in MPI_Reduce_scatter'
}

test_mismatched_datatypes_in_collectives() {
    assert_caught type 'mismatched datatypes' '4 MPI_INT' 'rank 2 passes 4 MPI_FLOAT'
    assert_caught nonblocking 'in MPI_Ireduce' 'rank 2 passes 1 MPI_FLOAT'
    assert_caught order 'mismatched datatypes' 'in MPI_Allgather'
}

test_mismatched_datatypes_in_messages() {
    assert_caught receive 'rank 0 sent 4 MPI_INT (16 bytes) with tag 1' 'MPI_Recv on rank 2' MPI_DOUBLE
    assert_caught wildcard 'with tag 2' 'MPI_Irecv on rank 2'
    MUSTER_NET=tcp assert_caught persistent 'with tag 5' MPI_Recv_init MPI_FLOAT
}

test_leaked_requests() {
    assert_caught leaked_send 'a leaked request on rank 0' 'MPI_Isend (peer 2, tag 5, on MPI_COMM_WORLD)'
    assert_count "$OUT" 'is done' 3
    assert_caught leaked_receives '2 leaked requests on rank 2' 'MPI_Irecv (any source, tag 7'
}

test_nothing_is_checked_without_the_option() {
    run mpiexec -n 3 "$PROGRAMS/mismatch" leaked_send
    assert_success
}

test_correct_programs_get_no_complaint() {
    run mpiexec --check -n 5 "$PROGRAMS/mismatch" none
    assert_success
    run mpiexec --check -n 3 "$BUILD/tests/mpi/coll/neighbors"
    assert_success
}

test_foreign_abis() {
    need_plain_build
    local program=./mismatch
    for abi in mpich ompi; do
        build_for $abi mismatch
        assert_caught op 'rank 2 uses MPI_MAX'
        run mpiexec --check -n 2 ./mismatch none : -n 1 "$PROGRAMS/mismatch" none
        assert_success
    done
}

test_a_deadlock_is_still_proven_beside_idle_threads() {
    run mpiexec --check --profile -n 2 "$PROGRAMS/deadlock" idle-pool
    assert_report 35 'blocked in MPI_Recv'
}
