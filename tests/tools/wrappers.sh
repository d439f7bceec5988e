# shellcheck shell=bash
# mpicc and mpicxx.

link_flags="-L$BUILD/lib -Wl,-rpath,$BUILD/lib -lmpi_abi"

# assert_prints TEXT COMMAND...
assert_prints() {
    run "${@:2}"
    assert_success
    assert_output "$1"
}

test_compiles_and_links_in_two_steps() {
    mpicc -Wall -Werror -c "$SOURCE/tests/programs/ring.c"
    mpicc ring.o -o ring
    run ./ring
    assert_ring 1
}

test_builds_cxx_under_every_name() {
    need c++
    cat >size.cpp <<'END'
#include <mpi.h>
#include <string>
int main() {
    int size;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Finalize();
    return std::to_string(size) != "2";
}
END
    mpicxx -Wall -Wextra -pedantic -Werror size.cpp -o size
    run mpiexec -n 2 ./size
    assert_success
    for name in mpicxx mpic++ mpiCC; do assert_prints c++ $name --showme:command; done
    ln -s "$BUILD/bin/mpicxx" mpicxx.muster
    assert_prints "c++ -I$BUILD/include" ./mpicxx.muster -compile_info
}

test_answers_the_queries_of_build_systems() {
    for query in -show --showme -showme -link_info -link-info; do
        assert_prints "cc -I$BUILD/include $link_flags" mpicc $query
    done
    assert_prints "cc -I$BUILD/include" mpicc -compile_info
    assert_prints "-I$BUILD/include" mpicc --showme:compile
    assert_prints "$link_flags" mpicc -showme:link
    assert_prints "$BUILD/include" mpicc --showme:incdirs
    assert_prints "$BUILD/lib" mpicc --showme:libdirs
    assert_prints mpi_abi mpicc --showme:libs
}

test_adds_link_flags_only_when_linking() {
    for option in -c -S -E -M -MM -fsyntax-only; do
        assert_prints "cc -I$BUILD/include $option a.c" mpicc -show $option a.c
    done
    assert_prints "cc -I$BUILD/include -MD -Xlinker -E a.c $link_flags" mpicc -MD -Xlinker -E a.c -show
    run mpicc -v
    assert_status 0
}

test_another_compiler_can_be_named() {
    assert_prints clang env MUSTER_CC=clang OMPI_CC=other mpicc --showme:command
    assert_prints "ccache gcc" env MPICH_CC="ccache gcc" mpicc --showme:command
    assert_prints clang++ env OMPI_CXX=clang++ MUSTER_CC=other mpicxx --showme:command
    assert_prints tcc env MUSTER_CC=other mpicc -cc=tcc --showme:command
}

test_a_missing_compiler_is_named() {
    run env MUSTER_CC=no-such-compiler mpicc a.c
    assert_status 127
    assert_contains "$ERR" no-such-compiler
    assert_contains "$ERR" MUSTER_CC
}

test_arguments_stay_text() {
    # shellcheck disable=SC2016 # nothing may expand these
    local awkward=('a b.c' '-DTEXT="it'\''s $HOME"' '`touch gotcha`; *' '' 'back\slash' '-Ia b')
    printf '#!/bin/sh\nprintf "%%s\\n" "$@"\n' >'my cc'
    chmod +x 'my cc'
    export MUSTER_CC="$PWD/my cc"
    local expected
    expected=$(printf '%s\n' "-I$BUILD/include" "${awkward[@]}" -c)
    assert_prints "$expected" mpicc "${awkward[@]}" -c
    assert_prints "$expected" sh -c "$(mpicc -show "${awkward[@]}" -c)"
}
