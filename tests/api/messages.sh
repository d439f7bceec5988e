# shellcheck shell=bash
# Sanitized: yes
# By default a wrong call ends the job, with one message that explains it.

# assert_mistake NAME TEXT...
assert_mistake() {
    run mpiexec -n 2 "$PROGRAMS/mistake" "$1"
    assert_failure
    assert_count "$ERR" '^muster: ' 1
    local text
    for text in "${@:2}"; do assert_contains "$ERR" "$text"; done
}

test_bad_rank_names_call_argument_value_rank_and_fix() {
    assert_mistake rank 'MPI_Send failed on rank 1 on ' '(MPI_ERR_RANK)' \
        'Cause: dest is 7, but the ranks of the communicator are 0 to 1.' 'To fix: '
}

test_handle_of_another_kind() {
    assert_mistake swapped '(MPI_ERR_COMM)' 'which is a datatype and not a communicator'
}

test_call_before_init() {
    assert_mistake early 'MPI_Comm_rank failed' 'call MPI_Init'
}

test_call_after_finalize() {
    assert_mistake late 'MPI_Barrier failed' 'MPI_Finalize has already been called'
}

test_unknown_thread_level() {
    assert_mistake level 'MPI_Init_thread failed' 'required is 77'
}

test_failed_request_does_not_wait_for_the_others() {
    assert_mistake truncated 'MPI_Waitall failed' 'request 0 failed with MPI_ERR_TRUNCATE'
}

test_unreadable_buffer_does_not_hang_a_socket() {
    MUSTER_NET=tcp assert_mistake unreadable 'rank 1' 'buffer of a send' 'count and datatype'
}

test_abort_code_whose_low_byte_is_zero_still_fails() {
    assert_mistake abort 'MPI_Abort was called on rank 1' 'error code 256'
}
