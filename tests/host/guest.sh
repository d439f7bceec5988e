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
    cc "-fsanitize=$1" -x c - -o empty <<<'int main(void) { return 0; }'
    ./empty || skip "the $1 sanitizer does not run on this kernel"
    mpicc "-fsanitize=$1" "$SOURCE/tests/programs/ring.c" -o ring
    assert_ring_passes_with_and_without_a_shell ./ring
}

test_address_sanitizer() {
    try_sanitizer address
}

test_thread_sanitizer() {
    try_sanitizer thread
}

test_jemalloc() {
    [[ -z $(LD_PRELOAD=libjemalloc.so.2 env true 2>&1) ]] || skip "jemalloc is not installed"
    export LD_PRELOAD=libjemalloc.so.2
    assert_ring_passes_with_and_without_a_shell "$PROGRAMS/ring"
}

test_valgrind() {
    need valgrind
    run mpiexec -n 2 valgrind --quiet --error-exitcode=9 "$PROGRAMS/ring"
    assert_ring 2
}

test_library_loaded_by_path_from_python() {
    run mpiexec -n 2 python3 "$SOURCE/tests/programs/load.py" "$BUILD/lib/libmpi_abi.so.1"
    assert_success
    assert_lines 3 3
}
