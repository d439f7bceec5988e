/* latecomer [overrun | LIBRARY...]: loads and unloads the libraries, with many calls in between,
 * and only then the driver. It prints what the queries say before and after. */
#include <link.h>
#include <mpi-ext.h>

#include "words.h"

static void make_many_calls(void) {
    for (int i = 0, value = 0; i < 1000; i++)
        MPI_Sendrecv(&i, 1, MPI_INT, 0, 0, &value, 1, MPI_INT, 0, 0, MPI_COMM_SELF,
                     MPI_STATUS_IGNORE);
}

static int count_named(struct dl_phdr_info *library, size_t size, void *name) {
    (void)size;
    return strstr(library->dlpi_name, name) != NULL;
}

static void describe(const char *when) {
    MPI_Info info;
    char kinds[MPI_MAX_INFO_VAL];
    int is_found = 0, is_supported = 0;
    MPI_Comm_get_info(MPI_COMM_WORLD, &info);
    MPI_Info_get_string(info, "mpi_memory_alloc_kinds", &(int){sizeof kinds}, kinds, &is_found);
    MPI_Info_free(&info);
    MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &is_supported);
    CHECK(is_found && MPIX_CUDA_AWARE_SUPPORT);
    CHECK_EQUAL(MPIX_Query_cuda_support(), is_supported);
    printf("%s: support %d, kinds %s\n", when, is_supported, kinds);
}

int main(int count, char **arguments) {
    enum { COUNT = 1 << 20 };
    check_start();
    bool overruns = count > 1 && strcmp(arguments[1], "overrun") == 0;
    make_many_calls();
    for (int i = 1; i < count && !overruns; i++) {
        void *library = dlopen(arguments[i], RTLD_NOW);
        CHECK(library);
        make_many_calls();
        CHECK(dl_iterate_phdr(count_named, "bookmark.so"));
        if (i % 2 == 0)
            continue;
        dlclose(library);
        CHECK(!dl_iterate_phdr(count_named, arguments[i]));
    }
    describe("before");
    CHECK(!dl_iterate_phdr(count_named, "libcuda"));
    struct words out = words_make(ON_DEVICE, COUNT, 1);
    int *in = check_allocate(COUNT + 1, sizeof(int));
    MPI_Sendrecv(out.memory, COUNT + overruns, MPI_INT, 0, 0, in, COUNT + 1, MPI_INT, 0, 0,
                 MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK(memcmp(in, out.model, COUNT * sizeof(int)) == 0);
    free(in);
    words_end(&out);
    describe("after");
    return check_finish();
}
