/* One-sided kernels, each on an allocated, a created and a dynamic window. The ranks work in pairs.
 * In a passive kernel the first of a pair accesses the second, which waits in a barrier. */
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>

#include "kernels.h"

enum kind { ALLOCATED, CREATED, DYNAMIC };
enum { BURST = 64, HALVES = 2 };

static struct {
    MPI_Win handle;
    int exists, is_locked;
    enum kind kind;
    char *base;
    MPI_Aint start; /* the displacement of the partner's memory */
    MPI_Group partner;
} window;

static void open_window(const struct trial *trial, enum kind kind, size_t size) {
    window.kind = kind;
    window.base = trial->in;
    if (kind == ALLOCATED) {
        MPI_Win_allocate((MPI_Aint)size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window.base,
                         &window.handle);
    } else if (kind == CREATED) {
        MPI_Win_create(window.base, (MPI_Aint)size, 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                       &window.handle);
    } else {
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window.handle);
        MPI_Win_attach(window.handle, window.base, (MPI_Aint)size);
    }
}

static void close_window(void) {
    if (window.kind == DYNAMIC)
        MPI_Win_detach(window.handle, window.base);
    MPI_Win_free(&window.handle);
}

void onesided_finish(void) {
    if (!window.exists)
        return;
    if (window.is_locked)
        MPI_Win_unlock_all(window.handle);
    close_window();
    MPI_Group_free(&window.partner);
    window.exists = window.is_locked = 0;
}

/* An odd one out is its own partner. */
static int partner(const struct trial *trial) {
    return trial->partner < 0 ? trial->rank : trial->partner;
}

static void prepare_window(struct trial *trial, enum kind kind, size_t size) {
    int other = partner(trial);
    onesided_finish();
    trial_reserve(trial, size, size);
    open_window(trial, kind, size);
    window.exists = 1;
    memset(window.base, 0, size);
    MPI_Aint start = 0;
    if (kind == DYNAMIC)
        MPI_Get_address(window.base, &start);
    MPI_Sendrecv(&start, 1, MPI_AINT, other, 0, &window.start, 1, MPI_AINT, other, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &other, &window.partner);
    MPI_Group_free(&world);
}

static void put_at(const struct trial *trial, size_t from, size_t to) {
    MPI_Put(trial->out + from, (int)trial->size, MPI_BYTE, partner(trial),
            window.start + (MPI_Aint)to, (int)trial->size, MPI_BYTE, window.handle);
}

/* ---- Passive targets: an operation and its flush ---- */

static void prepare_passive(struct trial *trial, enum kind kind) {
    prepare_window(trial, kind, trial->size * (size_t)trial->operations);
    MPI_Win_lock_all(0, window.handle);
    window.is_locked = 1;
}

static void flush(const struct trial *trial) {
    MPI_Win_flush(partner(trial), window.handle);
}

static void put(const struct trial *trial, long step) {
    if (!trial->leads)
        return;
    payload_write(trial->out, trial->size, (double)step);
    put_at(trial, 0, 0);
    flush(trial);
}

static void prepare_burst(struct trial *trial, enum kind kind) {
    trial->operations = BURST;
    prepare_passive(trial, kind);
}

static void burst(const struct trial *trial, long step) {
    if (!trial->leads)
        return;
    payload_write(trial->out, BURST * trial->size, (double)step);
    for (size_t i = 0; i < BURST; i++)
        put_at(trial, i * trial->size, i * trial->size);
    flush(trial);
}

static void get(const struct trial *trial, long step) {
    if (!trial->leads)
        return;
    payload_write(trial->out, trial->size, (double)step);
    MPI_Get(trial->out, (int)trial->size, MPI_BYTE, partner(trial), window.start, (int)trial->size,
            MPI_BYTE, window.handle);
    flush(trial);
    payload_check(trial->out, trial->size, 0);
}

static void accumulate(const struct trial *trial, long step) {
    int count = (int)(trial->size / sizeof(double));
    if (!trial->leads)
        return;
    payload_write(trial->out, trial->size, (double)step);
    MPI_Accumulate(trial->out, count, MPI_DOUBLE, partner(trial), window.start, count, MPI_DOUBLE,
                   MPI_SUM, window.handle);
    flush(trial);
}

static void fetch_and_add(const struct trial *trial, long step) {
    int64_t one = 1, before = -1;
    if (!trial->leads)
        return;
    MPI_Fetch_and_op(&one, &before, MPI_INT64_T, partner(trial), window.start, MPI_SUM,
                     window.handle);
    flush(trial);
    if (before != step - 1)
        fail("a counter went wrong");
}

static void compare_and_swap(const struct trial *trial, long step) {
    int64_t next = step, expected = step - 1, before = -1;
    if (!trial->leads)
        return;
    MPI_Compare_and_swap(&next, &expected, &before, MPI_INT64_T, partner(trial), window.start,
                         window.handle);
    flush(trial);
    if (before != expected)
        fail("a swap went wrong");
}

/* ---- Whole epochs with one put ---- */

/* Steps use the two halves in turn, so that a put never meets the check of the one before. */
static void prepare_epochs(struct trial *trial, enum kind kind) {
    prepare_window(trial, kind, HALVES * trial->size);
}

static void put_half(const struct trial *trial, long step) {
    payload_write(trial->out, trial->size, (double)step);
    put_at(trial, 0, (size_t)step % HALVES * trial->size);
}

static void check_half(const struct trial *trial, long step) {
    payload_check(window.base + (size_t)step % HALVES * trial->size, trial->size, (double)step);
}

static void lock(const struct trial *trial, long step) {
    if (!trial->leads)
        return;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, partner(trial), 0, window.handle);
    put_half(trial, step);
    MPI_Win_unlock(partner(trial), window.handle);
}

static void prepare_fence(struct trial *trial, enum kind kind) {
    prepare_epochs(trial, kind);
    MPI_Win_fence(0, window.handle);
}

static void fence(const struct trial *trial, long step) {
    put_half(trial, step);
    MPI_Win_fence(0, window.handle);
    check_half(trial, step);
}

static void post_start(const struct trial *trial, long step) {
    MPI_Win_post(window.partner, 0, window.handle);
    MPI_Win_start(window.partner, 0, window.handle);
    put_half(trial, step);
    MPI_Win_complete(window.handle);
    MPI_Win_wait(window.handle);
    check_half(trial, step);
}

/* ---- Making and freeing a window ---- */

static void prepare_making(struct trial *trial, enum kind kind) {
    onesided_finish();
    trial_reserve(trial, 0, trial->size);
    window.kind = kind;
}

static void make(const struct trial *trial, long step) {
    (void)step;
    open_window(trial, window.kind, trial->size);
    close_window();
}

/* clang-format off */
#define ON_EACH_KIND(prepare)                                                                      \
    static void prepare##_allocated(struct trial *trial) { prepare(trial, ALLOCATED); }            \
    static void prepare##_created(struct trial *trial) { prepare(trial, CREATED); }                \
    static void prepare##_dynamic(struct trial *trial) { prepare(trial, DYNAMIC); }
ON_EACH_KIND(prepare_passive)
ON_EACH_KIND(prepare_burst)
ON_EACH_KIND(prepare_epochs)
ON_EACH_KIND(prepare_fence)
ON_EACH_KIND(prepare_making)

#define KERNELS(step, prepare)                                                                     \
    {#step "_allocated", prepare##_allocated, step},                                               \
    {#step "_created", prepare##_created, step},                                                   \
    {#step "_dynamic", prepare##_dynamic, step}
/* clang-format on */

const struct kernel onesided_kernels[] = {
    KERNELS(put, prepare_passive),
    KERNELS(burst, prepare_burst),
    KERNELS(get, prepare_passive),
    KERNELS(accumulate, prepare_passive),
    KERNELS(fetch_and_add, prepare_passive),
    KERNELS(compare_and_swap, prepare_passive),
    KERNELS(lock, prepare_epochs),
    KERNELS(fence, prepare_fence),
    KERNELS(post_start, prepare_epochs),
    KERNELS(make, prepare_making),
    {NULL, NULL, NULL},
};
