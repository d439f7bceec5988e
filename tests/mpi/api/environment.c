/* Memory, clocks, questions about the ABI, and the calls that MPI 3 removed.
 * Ranks: 1 */
#include <stdint.h>

#include "check.h"

static void memory(void) {
    MPI_Info info;
    char *block = NULL;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "65536");
    CHECK_EQUAL(MPI_Alloc_mem(100, info, &block), MPI_SUCCESS);
    CHECK_EQUAL((uintptr_t)block % 65536, 0);
    memset(block, 1, 100);
    CHECK_EQUAL(MPI_Free_mem(block), MPI_SUCCESS);
    MPI_Info_free(&info);
#ifndef __SANITIZE_ADDRESS__ /* which takes such a request for a fault */
    CHECK_ERROR(MPI_Alloc_mem(INTPTR_MAX, MPI_INFO_NULL, &block), MPI_ERR_NO_MEM);
#endif
}

static void abi_questions(void) {
    int major = 0, minor = 0;
    MPI_Info info;
    MPI_Abi_get_version(&major, &minor);
    MPI_Abi_get_info(&info);
    char size[8] = "";
    MPI_Info_get_string(info, "mpi_count_size", &(int){sizeof size}, size, &(int){0});
    MPI_Info_free(&info);
    CHECK_TEXT(size, "8");
#ifdef MPI_ABI_VERSION
    CHECK(major == 1 && minor == 0);
#else
    CHECK(major == -1 && minor == -1);
#endif
    int yes = -1, no = -1, is_set = 0;
    MPI_Abi_get_fortran_booleans(sizeof yes, &yes, &no, &is_set);
    CHECK(yes == 1 && no == 0 && is_set);
}

static void removed_calls(void) {
    MPI_Datatype vector, type;
    MPI_Aint lower = 0, upper = 0, extent = 0;
    MPI_Type_hvector(3, 1, 8, MPI_INT, &vector);
    MPI_Type_struct(1, (int[]){2}, (MPI_Aint[]){4}, &vector, &type);
    MPI_Type_lb(type, &lower);
    MPI_Type_ub(type, &upper);
    MPI_Type_extent(type, &extent);
    CHECK(lower == 4 && upper == 44 && extent == 40);
    MPI_Type_free(&type);
    MPI_Type_free(&vector);
    MPI_Address(&lower, &upper);
    CHECK_EQUAL(MPI_Aint_diff(upper, (MPI_Aint)&lower), 0);
}

static void sizes_beyond_int(void) {
    MPI_Datatype type;
    MPI_Count size = 0;
    int small = 0;
    MPI_Type_contiguous_c((MPI_Count)1 << 32, MPI_INT, &type);
    MPI_Type_size_c(type, &size);
    MPI_Type_size(type, &small);
    CHECK(size == (MPI_Count)1 << 34 && small == MPI_UNDEFINED);
    MPI_Type_free(&type);
}

int main(void) {
    double before = MPI_Wtime();
    abi_questions();
    check_start();
    MPI_Errhandler_set(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    memory();
    removed_calls();
    sizes_beyond_int();
    CHECK(MPI_Wtime() > before && MPI_Wtick() > 0);
    CHECK_ERROR(MPI_Init(NULL, NULL), MPI_ERR_OTHER);
    return check_finish();
}
