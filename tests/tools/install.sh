# shellcheck shell=bash
# An installed tree works wherever it is moved.

install_as() {
    cmake --install "$BUILD" --prefix "$PWD/old" >/dev/null
    mv old "$1"
}

test_tree_works_after_a_move() {
    local new='new home, moved'
    install_as "$new"
    "$new/bin/mpicc" "$SOURCE/tests/programs/ring.c" -o ring
    run "$new/bin/mpirun" -n 2 ./ring
    assert_ring 2

    cc -I"$BUILD/abi/mpich" "$SOURCE/tests/programs/ring.c" "$BUILD/lib/muster/mpich/libmpi.so.12" -o foreign
    run "$new/bin/mpiexec" -n 2 ./foreign
    assert_ring 2

    { "$new/bin/mpicc" -show && ldd ring && "$new/bin/mpiexec" -n 1 ldd ./foreign; } >paths
    assert_count paths "$new/lib" 3
    assert_lacks paths "$PWD/old"
    assert_lacks paths "$BUILD"
}

test_cmake_finds_it() {
    install_as 'our mpi'
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.20)
project(Ring C)
find_package(MPI 5.0 REQUIRED)
add_executable(ring "$SOURCE/tests/programs/ring.c")
target_link_libraries(ring MPI::MPI_C)
END
    run cmake -S . -B b -G Ninja -DMPI_HOME="$PWD/our mpi"
    assert_success
    assert_contains b/CMakeCache.txt "MPIEXEC_EXECUTABLE:FILEPATH=$PWD/our mpi/bin/mpiexec"
    cmake --build b
    run 'our mpi/bin/mpiexec' -n 2 b/ring
    assert_ring 2
}
