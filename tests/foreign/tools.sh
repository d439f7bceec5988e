# shellcheck shell=bash
# A PMPI tool sees the program's calls, and only those, in every ABI and however it is brought in.
# shellcheck source=tests/foreign/loaded.bash
. "$SOURCE/tests/foreign/loaded.bash"

write_sources() {
    cat >tool.c <<'END'
#include <mpi.h>
#include <stdio.h>
static int barriers;
int MPI_Barrier(MPI_Comm comm) {
    barriers++;
    return PMPI_Barrier(comm);
}
int MPI_Finalize(void) {
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int code = PMPI_Finalize();
    printf("rank %d: %d barriers\n", rank, barriers);
    return code;
}
END
    cat >program.c <<'END'
#include <mpi.h>
int main(void) {
    MPI_Init(0, 0);
    for (int i = 0; i < 3; i++)
        MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Pcontrol(1) || MPI_Finalize();
}
END
}

assert_tool_saw_the_calls() {
    assert_success
    assert_lines 'rank 0: 3 barriers' 'rank 1: 3 barriers'
}

# check_tool COMPILER [ARGUMENT...]: the arguments follow the sources.
check_tool() {
    write_sources
    "$1" -o linked program.c tool.c "${@:2}"
    "$1" -o plain program.c "${@:2}"
    "$1" -o tool.so -shared -fPIC tool.c "${@:2}"
    run_on_muster -n 2 ./linked
    assert_tool_saw_the_calls
    run_on_muster -n 2 -x LD_PRELOAD="$PWD/tool.so" ./plain
    assert_tool_saw_the_calls
}

test_standard_abi() {
    check_tool mpicc
}

test_built_with_mpich() {
    need mpicc.mpich
    check_tool mpicc.mpich
}

test_built_with_open_mpi() {
    need mpicc.openmpi
    check_tool mpicc.openmpi
}
