# shellcheck shell=bash
# The library lives beside checkers, allocators and interpreters. Under `sh -c` a program also gets
# the loader's module, which must be as harmless.

assert_ring_passes_with_and_without_a_shell() {
    run mpiexec -n 2 "$@"
    assert_ring 2
    run mpiexec -n 2 sh -c '"$@"' sh "$@"
    assert_ring 2
}

try_sanitizer() {
    cc "-fsanitize=$1" -no-pie -x c - -o empty <<<'int main(void) { return 0; }'
    ./empty || skip "the $1 sanitizer does not run on this kernel"
    mpicc "-fsanitize=$1" -no-pie "$SOURCE/tests/programs/ring.c" -o ring
    assert_ring_passes_with_and_without_a_shell ./ring
}

test_address_sanitizer() {
    try_sanitizer address
    mpicc -fsanitize=address -no-pie -I"$SOURCE/tests/support" "$SOURCE/tests/programs/tour.c" -o tour
    run mpiexec -n 3 ./tour padding
    assert_success
    run mpiexec --set net=tcp -n 3 ./tour
    assert_success
    if command -v mpiexec.openmpi >/dev/null; then # libpmix leaks
        run mpiexec.openmpi --allow-run-as-root --oversubscribe -n 2 ./ring
        assert_ring 2
    fi
}

test_thread_sanitizer() {
    try_sanitizer thread
}

test_jemalloc() {
    [[ -z $(LD_PRELOAD=libjemalloc.so.2 env true 2>&1) ]] || skip "jemalloc is not installed"
    export LD_PRELOAD=libjemalloc.so.2
    assert_ring_passes_with_and_without_a_shell "$PROGRAMS/ring"
}

# The module restarts a program that needs much thread-local storage. Here it could not do so right.
test_a_program_run_through_the_loader_is_never_restarted_as_its_argument() {
    local loader
    loader=$(ldd /bin/sh | awk '/^\t\/.*ld-/ { print $1 }')
    cc -shared -fPIC -ftls-model=initial-exec -x c - -o liblarge.so \
        <<<'__thread char large[100000]; char *use(void) { return large; }'
    cc -x c - -x none "$PWD/liblarge.so" -o program <<<'char *use(void); int main(void) { return *use(); }'
    run mpiexec -n 1 ./program
    assert_success
    run mpiexec -n 1 "$loader" ./program /bin/echo restarted
    assert_lacks "$OUT" restarted
}

tour_under_valgrind() {
    need valgrind
    run mpiexec -n 2 valgrind --quiet --leak-check=full --error-exitcode=9 "$PROGRAMS/tour" "$@"
    assert_success
}

test_valgrind_on_shared_memory() {
    tour_under_valgrind padding
}

test_valgrind_over_tcp() {
    MUSTER_NET=tcp tour_under_valgrind
}

test_library_loaded_by_path_from_python() {
    run mpiexec -n 2 python3 "$SOURCE/tests/programs/load.py" "$BUILD/lib/libmpi_abi.so.1"
    assert_success
    assert_lines 3 3
}
