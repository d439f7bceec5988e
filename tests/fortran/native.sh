# shellcheck shell=bash
# Programs built with mpifort.

# build ARGUMENT...: makes ./program, and the compiler must have nothing to say.
build() {
    need mpifort gfortran
    run mpifort -I"$SOURCE/tests/fortran" "$@" -o program
    assert_success
}

try_arguments() {
    build "$@" "$SOURCE/tests/fortran/arguments.F90"
    run mpiexec -n 2 ./program
    assert_success
    assert_lines passed passed
}

test_include_file_passes_each_kind_of_argument() {
    try_arguments -DSTYLE_MPIFH -w
}

test_module_mpi_passes_each_kind_of_argument() {
    try_arguments -DSTYLE_MPI -std=f2018 -Wall
}

test_module_mpi_f08_passes_each_kind_of_argument() {
    try_arguments -DSTYLE_F08 -std=f2018 -Wall
}

test_array_sections_are_buffers() {
    build "$SOURCE/tests/fortran/sections.F90"
    run mpiexec -n 2 ./program
    assert_success
    assert_output "$(echo {1,2,3,4}{01,04,07,10}) 4088"
}

test_count_beyond_a_section_is_explained() {
    cat >long.f90 <<'FORTRAN'
use mpi_f08
integer :: a(8) = 0
call MPI_Init()
call MPI_Bcast(a(::2), 8, MPI_INTEGER, 0, MPI_COMM_WORLD)
end
FORTRAN
    build long.f90
    run mpiexec -n 1 ./program
    assert_failure
    assert_contains "$ERR" "MPI_Bcast failed on rank 0"
    assert_contains "$ERR" "reach beyond the array section"
}

test_c_and_fortran_share_handles_statuses_and_attributes() {
    mpicc -c "$SOURCE/tests/fortran/mixed.c" -o half.o
    build -w -no-pie "$SOURCE/tests/fortran/mixed.F90" half.o
    run mpiexec -n 1 ./program
    assert_success
}

test_old_program_builds_with_no_option_in_both_forms() {
    need mpifort gfortran
    cp "$SOURCE/tests/fortran/old.f90" old.f
    mpifort "$SOURCE/tests/fortran/old.f90" -o free
    mpif77 old.f -o fixed
    for program in free fixed; do
        run mpiexec -n 2 ./$program
        assert_success
        assert_output "7 2.5 abc"
    done
}

assert_sum_works() {
    build "$SOURCE/tests/fortran/sum.f90"
    run mpiexec -n 2 ./program
    assert_output 3
}

# The installed modules are made unreadable, as those of another compiler's format are.
test_another_compiler_gets_modules_of_its_own_once() {
    need mpifort gfortran-11
    [[ $(gfortran-11 --version) != "$(<"$BUILD/lib/muster/fortran/compiler")" ]] || skip "no other"
    mkdir -p copy/bin copy/include
    cp -P "$BUILD"/bin/mpi{cc,fort} copy/bin
    ln -s "$BUILD/lib" copy/lib
    echo "another format" | tee copy/include/{mpi,mpi_f08}.mod >/dev/null
    export PATH=$PWD/copy/bin:$PATH MUSTER_FC=gfortran-11 XDG_CACHE_HOME=$PWD/cache
    assert_sum_works
    local before
    before=$(stat -c '%n %i %y' cache/muster/*/mpi_f08.mod)
    try_arguments -DSTYLE_F08
    assert_equal "$(stat -c '%n %i %y' cache/muster/*/mpi_f08.mod)" "$before"
}

test_compiler_that_cannot_build_the_modules_is_named() {
    need mpifort gfortran
    cat >oldfort <<'SHELL'
#!/bin/sh
case $* in
--version) echo "Old Fortran 1.0" ;;
*modules.F90*) echo "syntax error" && exit 1 ;;
*) exec gfortran -w -fallow-argument-mismatch "$@" ;;
esac
SHELL
    chmod +x oldfort
    run env XDG_CACHE_HOME="$PWD/cache" mpifort -fc=./oldfort "$SOURCE/tests/fortran/old.f90"
    assert_status 0
    assert_contains "$ERR" "for Old Fortran 1.0"
    assert_contains "$ERR" "Cause: syntax error"
    assert_contains "$ERR" "or use GNU Fortran"
    assert_equal "$(ls cache/muster)" ""
}

test_missing_compiler_is_named() {
    need mpifort
    run env MUSTER_FC=no-such-fortran mpif90 a.f90
    assert_status 127
    assert_contains "$ERR" "the Fortran compiler \`no-such-fortran\`"
}

test_no_library_loads_a_fortran_run_time() {
    need mpifort
    readelf -d "$BUILD"/lib/*.so.* "$BUILD"/lib/muster/*/*.so.* >needed
    assert_contains needed libmpi_fortran.so.1
    assert_lacks needed libgfortran
}

test_example() {
    build -O2 -Wall -std=f2018 "$SOURCE/examples/halo.f90"
    for ranks in 1 4; do
        run mpiexec -n $ranks ./program
        assert_success
        assert_output "after 500 steps the plate averages 18.8655 degrees"
    done
}

test_removed_calls_take_default_integers_and_bounds() {
    cat >bounds.f90 <<'FORTRAN'
include 'mpif.h'
integer :: pair(2), first, second, padded, extent, code
call MPI_Init(code)
call MPI_Address(pair(1), first, code)
call MPI_Address(pair(2), second, code)
call MPI_Type_struct(3, [1, 1, 1], [-4, 0, 20], [MPI_LB, MPI_INTEGER, MPI_UB], padded, code)
call MPI_Type_extent(padded, extent, code)
print '(i0, 1x, i0, 1x, l1)', second - first, extent, MPI_COMBINER_STRUCT_INTEGER /= MPI_COMBINER_STRUCT
call MPI_Finalize(code)
end
FORTRAN
    build bounds.f90
    run mpiexec -n 1 ./program
    assert_output "4 24 T"
}

test_lists_of_strings_and_a_conversion_that_is_null() {
    build -O1 -no-pie -fno-pie "$SOURCE/tests/fortran/lists.F90"
    run mpiexec -n 1 ./program
    assert_success
    assert_lines "child 0: [a b][c]" "child 1: [d][]" "child 0: [][]"
}
