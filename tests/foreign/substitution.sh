# shellcheck shell=bash
# mpiexec puts Muster in place of a program's own MPI, however the program comes by it.
# shellcheck source=tests/foreign/loaded.bash
. "$SOURCE/tests/foreign/loaded.bash"

ring=$SOURCE/tests/programs/ring.c

# decoy SONAME: makes vendor/SONAME, a library that ends any process that loads it.
decoy() {
    mkdir -p vendor
    echo 'void _exit(int); __attribute__((constructor)) void trap(void) { _exit(66); }' |
        cc -shared -fPIC -x c - -Wl,-soname,"$1" -o "vendor/$1"
}

# link_to SONAME OUTPUT ARGUMENT...: links a program that finds a decoy by an RPATH.
link_to() {
    decoy "$1"
    cc "${@:3}" -o "$2" -Wl,--no-as-needed,--disable-new-dtags,-rpath,"$PWD/vendor"
}

# ring_for ABI LIBRARY
ring_for() {
    local headers=$BUILD/abi/$1
    [[ $1 != standard ]] || headers=$BUILD/include
    link_to "${2##*/}" ring -I"$headers" "$ring" "$BUILD/lib/$2"
}

assert_wins_over_rpath() {
    run ldd ./ring
    assert_contains "$OUT" "$PWD/vendor/libmpi"
    run_on_muster -n 2 ./ring
    assert_ring 2
    run_on_muster -n 2 sh -c 'LD_LIBRARY_PATH=vendor ./ring; true'
    assert_ring 2
}

test_open_mpi_by_rpath() {
    ring_for ompi muster/ompi/libmpi.so.40
    assert_wins_over_rpath
}

test_mpich_by_rpath() {
    ring_for mpich muster/mpich/libmpi.so.12
    assert_wins_over_rpath
}

test_another_standard_abi_library_by_rpath() {
    ring_for standard libmpi_abi.so.1
    assert_wins_over_rpath
}

test_another_standard_abi_library_in_the_search_path() {
    decoy libmpi_abi.so.1
    LD_LIBRARY_PATH=$PWD/vendor run_on_muster -n 2 "$PROGRAMS/ring"
    assert_ring 2
}

test_dlopen_by_path_or_unversioned_name() {
    decoy libmpi_abi.so.1.0.0
    ln -s libmpi_abi.so.1.0.0 vendor/libmpi_abi.so
    for name in "$PWD/vendor/libmpi_abi.so.1.0.0" vendor/libmpi_abi.so libmpi_abi.so; do
        LD_LIBRARY_PATH=$PWD/vendor run mpiexec -n 2 python3 "$SOURCE/tests/programs/load.py" "$name"
        assert_success
        assert_lines 3 3
    done
}

test_programs_of_three_abis_in_one_job() {
    need mpicc.openmpi mpicc.mpich
    mpicc.openmpi "$ring" -o open
    mpicc.mpich "$ring" -o mpich
    run_on_muster -n 1 ./open : -n 2 ./mpich : -n 1 "$PROGRAMS/ring"
    assert_ring 4
}

test_a_library_with_no_stand_in_is_refused() {
    decoy liboshmem.so.40
    link_to liboshmem.so.40 program -x c - -x none -Wl,--no-as-needed vendor/liboshmem.so.40 \
        <<<'int main(void) { return 0; }'
    run mpiexec -n 3 ./program
    assert_failure
    assert_count "$ERR" 'needs liboshmem.so.40' 1
    assert_contains "$ERR" --keep-mpi

    run mpiexec -n 1 sh -c ./program
    assert_status 126
    assert_contains "$ERR" "needs liboshmem.so.40"

    run mpiexec -n 1 python3 -c 'import ctypes; ctypes.CDLL("vendor/liboshmem.so.40")'
    assert_status 1
    assert_contains "$ERR" "needs liboshmem.so.40"
}

test_keep_mpi_leaves_a_program_alone() {
    ring_for mpich muster/mpich/libmpi.so.12
    run mpiexec --keep-mpi -n 1 ./ring
    assert_status 66
    run mpiexec -n 1 mpiexec --keep-mpi -n 1 ./ring
    assert_status 66
}

test_keep_mpi_refuses_a_program_of_open_mpi() {
    ring_for ompi muster/ompi/libmpi.so.40
    run mpiexec --keep-mpi -n 2 ./ring
    assert_failure
    assert_count "$ERR" "Open MPI's own mpirun" 1
}

test_off_beneath_another_launcher() {
    need mpiexec.mpich mpiexec.openmpi
    ring_for mpich muster/mpich/libmpi.so.12
    run mpiexec -n 1 mpiexec.mpich -n 1 ldd ./ring
    assert_contains "$OUT" "$PWD/vendor/libmpi.so.12"
    run mpiexec -n 1 mpiexec.openmpi --allow-run-as-root -n 1 ldd ./ring
    assert_contains "$OUT" "$PWD/vendor/libmpi.so.12"
    run mpiexec.mpich -n 1 mpiexec -n 2 ./ring
    assert_ring 2
}

test_native_programs_are_spared_the_module() {
    mpicc -x c - -Wl,--no-as-needed -o native <<<'char *getenv(const char *);
        int main(void) { return getenv("LD_AUDIT") != 0; }'
    run mpiexec -n 1 ./native
    assert_success
}

test_the_module_needs_no_library() {
    [[ $(uname -m) =~ x86_64|aarch64 ]] || skip "it uses the C library on this architecture"
    run readelf --dynamic "$BUILD/lib/muster/substitute.so"
    assert_success
    assert_lacks "$OUT" NEEDED
}

test_static_and_32_bit_programs_run() {
    cc -static -x c - -o static <<<'int main(void) { return 0; }'
    run mpiexec -n 2 ./static
    assert_success
    # The 32-bit C library is itself a dynamic program, which prints its version.
    /usr/lib32/libc.so.6 &>/dev/null || skip "32-bit programs do not run here"
    run mpiexec -n 2 /usr/lib32/libc.so.6
    assert_success
}
