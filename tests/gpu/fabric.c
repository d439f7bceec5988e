/* Over a provider that takes device memory, long messages, puts and gets go straight from and to
 * the device. Managed memory is staged. For two ranks. */
#include "meter.h"
#include "words.h"

enum { COUNT = 200000 };

static MPI_T_pvar_handle by_rdma, staged;

static void check_way(int is_direct) {
    CHECK_EQUAL(meter_take(by_rdma), is_direct ? COUNT * sizeof(int) : 0);
    CHECK_EQUAL(meter_take(staged) > 0, !is_direct);
}

static void exchange(enum memory_kind from, enum memory_kind to) {
    check_case("from memory of kind %d to kind %d", from, to);
    struct words out = words_make(from, COUNT, world_rank);
    struct words in = words_make(to, COUNT, UNTOUCHED_WORD);
    MPI_Sendrecv(out.memory, COUNT, MPI_INT, !world_rank, 0, in.memory, COUNT, MPI_INT, !world_rank,
                 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    words_expect(&in, !world_rank);
    words_check(&in);
    check_way(from != MANAGED && to != MANAGED);
    words_end(&out);
    words_end(&in);
}

static void put_and_get(void) {
    check_case("one-sided");
    MPI_Win window;
    void *base;
    struct words out = words_make(ON_DEVICE, COUNT, world_rank);
    struct words in = words_make(ON_DEVICE, COUNT, UNTOUCHED_WORD);
    MPI_Win_allocate(COUNT * sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    MPI_Win_lock_all(0, window);
    MPI_Put(out.memory, COUNT, MPI_INT, !world_rank, 0, COUNT, MPI_INT, window);
    MPI_Win_flush_all(window);
    check_way(1);
    MPI_Get(in.memory, COUNT, MPI_INT, !world_rank, 0, COUNT, MPI_INT, window);
    MPI_Win_unlock_all(window);
    check_way(1);
    words_expect(&in, world_rank);
    MPI_Win_free(&window);
    words_end(&out);
    words_end(&in);
}

int main(void) {
    gpu_start();
    check_start();
    by_rdma = meter_start("MUSTER_RDMA_BYTES", MPI_T_PVAR_CLASS_AGGREGATE);
    staged = meter_start("MUSTER_DEVICE_STAGED_BYTES", MPI_T_PVAR_CLASS_AGGREGATE);
    MPI_Barrier(MPI_COMM_WORLD);
    exchange(ON_DEVICE, ON_DEVICE);
    exchange(ON_HOST, ON_DEVICE);
    exchange(ON_DEVICE, ON_HOST);
    exchange(MANAGED, ON_DEVICE);
    exchange(ON_DEVICE, MANAGED);
    put_and_get();
    return check_finish();
}
