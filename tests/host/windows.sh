# shellcheck shell=bash
# Sanitized: yes
# Windows work whatever a kernel, container or site forbids, and the progress thread progresses.
RMA=$BUILD/tests/mpi/rma

need_namespaces() {
    unshare --mount --pid --fork true 2>/dev/null || skip "making namespaces needs root"
}

test_a_window_is_larger_than_dev_shm() {
    need_namespaces
    run unshare --mount sh -c 'mount -t tmpfs -o size=64m tmpfs /dev/shm && exec "$@"' sh \
        mpiexec -n 2 "$PROGRAMS/window" 128
    assert_success
    assert_output 134217728
}

# The first limit allows the host's segment but not the window; the second allows neither.
test_a_window_is_larger_than_the_file_size_limit() {
    need_namespaces
    for bytes in $((32 << 20)) $((1 << 20)); do
        # shellcheck disable=SC2016 # the inner shell expands these
        run unshare --ipc sh -c '"$@" && tail -n +2 /proc/sysvipc/shm' sh \
            prlimit --fsize=$bytes mpiexec -n 2 "$PROGRAMS/window" 40
        assert_success
        assert_output $((40 << 20))
    done
}

test_too_large_a_window_fails_on_all_ranks() {
    need_plain_build
    run mpiexec -n 2 "$PROGRAMS/window" $((1 << 30))
    assert_lines "no memory" "no memory"
    run mpiexec -n 1 "$PROGRAMS/window" 2048 : -n 1 prlimit --as=$((1 << 30)) "$PROGRAMS/window"
    assert_lines "no memory" "no memory"
}

test_each_rank_in_its_own_namespaces() {
    need_namespaces
    run mpiexec -n 2 unshare --pid --ipc --net --fork "$PROGRAMS/window" 1
    assert_success
    assert_output 1048576
    run mpiexec -n 2 unshare --pid --fork setarch --addr-no-randomize "$RMA/atomics"
    assert_success
}

test_cross_memory_calls_are_forbidden() {
    for program in transfers epochs; do
        run "$PROGRAMS/no_cross_memory" mpiexec -n 2 "$RMA/$program"
        assert_success
    done
}

test_the_progress_thread_works_while_the_program_does_not() {
    for net in auto tcp; do
        MUSTER_NET=$net MUSTER_PROGRESS_THREAD=on run mpiexec -n 2 "$PROGRAMS/overlap" "$net.done"
        assert_success
        assert_lines "7 3" "7 3"
    done
}
