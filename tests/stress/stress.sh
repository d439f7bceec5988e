# shellcheck shell=bash
# Sanitized: yes
# Short runs of the stress program. Those that inject faults need a build with MUSTER_INJECT.

# stress RANKS SEED [VARIABLE=VALUE...]: the seed's remainder by 5 chooses the thread level.
stress() {
    run mpiexec -n "$1" env CHECK_SEED="$2" CHECK_TRIALS=20 "${@:3}" "$BUILD/tests/stress/stress"
}

assert_stress_passed() {
    assert_success
    assert_count "$OUT" '^messages [1-9][0-9]* collectives [1-9][0-9]* one-sided [1-9]' 1
}

need_injection() {
    grep -qx MUSTER_INJECT:BOOL=ON "$BUILD/CMakeCache.txt" || skip "this build injects no faults"
}

test_one_thread_at_a_time() {
    for seed in 0 1 2; do
        stress $((4 - seed)) "$seed"
        assert_stress_passed
    done
}

test_one_thread_at_a_time_over_tcp() {
    MUSTER_NET=tcp test_one_thread_at_a_time
}

test_threads_at_once() {
    stress 3 4
    assert_stress_passed
}

test_threads_at_once_over_tcp() {
    MUSTER_NET=tcp test_threads_at_once
}

test_threads_at_once_over_libfabric() {
    MUSTER_NET=ofi MUSTER_OFI_PROVIDER=tcp test_threads_at_once
}

test_no_room_for_unexpected_messages() {
    MUSTER_UNEXPECTED_LIMIT=0 stress 3 10
    assert_stress_passed
}

test_with_a_progress_thread() {
    MUSTER_PROGRESS_THREAD=on stress 3 15
    assert_stress_passed
}

test_injected_faults() {
    need_injection
    for seed in 21 22 23 25; do
        stress $((2 + seed % 2)) "$seed" CHECK_INJECT="$seed"
        assert_stress_passed
    done
}

test_injected_faults_over_tcp() {
    MUSTER_NET=tcp test_injected_faults
}

test_injected_faults_over_libfabric() {
    need_injection
    for seed in 22 23; do
        MUSTER_NET=ofi MUSTER_OFI_PROVIDER=tcp stress 2 "$seed" CHECK_INJECT="$seed"
        assert_stress_passed
    done
}

test_an_injected_lack_of_memory_ends_the_job_clearly() {
    need_injection
    for odds in 3 30 100; do
        stress 2 30 CHECK_ALLOCATIONS="$odds"
        assert_failure
        assert_count "$ERR" '^[^ ]' 1
        assert_count "$ERR" 'no memory is left|MPI_ERR_NO_MEM' 1
    done
}

test_the_long_run_reports_its_totals() {
    CHECK_TRIALS=5 run "$SOURCE/tests/stress/soak" "$BUILD" 0 2
    assert_success
    assert_count "$OUT" '^jobs 1 failed 0 out-of-memory 0 |^messages [0-9]+ collectives [1-9]' 2
}
