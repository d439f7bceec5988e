/* Each way of moving data gives the right values and touches nothing else: in each kind of epoch
 * and window, with scattered data on either side, at lengths around each change of protocol.
 * Ranks: 1 2 3 */
#include "window.h"

enum { MOST = 70001, STRIDE = 2, SPAN = STRIDE * MOST, UNTOUCHED = -7 };
enum epoch { FENCE, POST_START, LOCK, LOCK_ALL, EPOCH_COUNT };
enum operation { PUT, GET, ACCUMULATE, GET_ACCUMULATE, OPERATION_COUNT };

static const int counts[] = {0, 1, 5, 1024, 1025, 2100, 8193, MOST};
static int origin[SPAN], result[SPAN];
static MPI_Group next, previous;

struct layout {
    int count, stride;
    MPI_Datatype type;
};

static struct layout layout_of(int count, int is_scattered) {
    struct layout layout = {count, 1, MPI_INT};
    if (is_scattered) {
        layout = (struct layout){1, STRIDE, MPI_DATATYPE_NULL};
        MPI_Type_vector(count, 1, STRIDE, MPI_INT, &layout.type);
        MPI_Type_commit(&layout.type);
    }
    return layout;
}

static void free_layout(struct layout *layout) {
    if (layout->type != MPI_INT)
        MPI_Type_free(&layout->type);
}

static void begin(enum epoch epoch, MPI_Win window) {
    if (epoch == FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    } else if (epoch == POST_START) {
        MPI_Win_post(previous, 0, window);
        MPI_Win_start(next, 0, window);
    } else {
        MPI_Barrier(MPI_COMM_WORLD);
        if (epoch == LOCK)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next_rank(), 0, window);
        else
            MPI_Win_lock_all(0, window);
    }
}

static void end(enum epoch epoch, MPI_Win window) {
    if (epoch == FENCE) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    } else if (epoch == POST_START) {
        MPI_Win_complete(window);
        MPI_Win_wait(window);
    } else {
        if (epoch == LOCK)
            MPI_Win_unlock(next_rank(), window);
        else
            MPI_Win_unlock_all(window);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void issue(enum operation operation, struct layout here, struct layout there,
                  const struct window *window) {
    int rank = next_rank();
    MPI_Aint start = window->starts[rank];
    if (operation == PUT)
        MPI_Put(origin, here.count, here.type, rank, start, there.count, there.type,
                window->handle);
    else if (operation == GET)
        MPI_Get(result, here.count, here.type, rank, start, there.count, there.type,
                window->handle);
    else if (operation == ACCUMULATE)
        MPI_Accumulate(origin, here.count, here.type, rank, start, there.count, there.type, MPI_SUM,
                       window->handle);
    else
        MPI_Get_accumulate(origin, here.count, here.type, result, here.count, here.type, rank,
                           start, there.count, there.type, MPI_SUM, window->handle);
}

static MPI_Request start_request(enum operation operation, struct layout here, struct layout there,
                                 const struct window *window) {
    MPI_Request request;
    int rank = next_rank();
    MPI_Aint start = window->starts[rank];
    if (operation == PUT)
        MPI_Rput(origin, here.count, here.type, rank, start, there.count, there.type,
                 window->handle, &request);
    else if (operation == GET)
        MPI_Rget(result, here.count, here.type, rank, start, there.count, there.type,
                 window->handle, &request);
    else if (operation == ACCUMULATE)
        MPI_Raccumulate(origin, here.count, here.type, rank, start, there.count, there.type,
                        MPI_SUM, window->handle, &request);
    else
        MPI_Rget_accumulate(origin, here.count, here.type, result, here.count, here.type, rank,
                            start, there.count, there.type, MPI_SUM, window->handle, &request);
    return request;
}

static int held(int rank, int index) {
    return 3 * index + rank;
}

static int sent(int rank, int index) {
    return 1000000 * (rank + 1) + index;
}

/* Element i at i * stride, and UNTOUCHED between and just after them. */
static void spread(int *values, int count, int stride, int (*value)(int, int), int rank) {
    for (int i = 0; i < SPAN && i < count * stride + 8; i++)
        values[i] = i % stride == 0 && i / stride < count ? value(rank, i / stride) : UNTOUCHED;
}

static void expect(const int *values, int count, int stride, int (*value)(int, int), int rank) {
    static int expected[SPAN];
    spread(expected, count, stride, value, rank);
    for (int i = 0; i < SPAN && i < count * stride + 8; i++)
        CHECK_EQUAL(values[i], expected[i]);
}

static int summed(int rank, int index) {
    return held(world_rank, index) + sent(rank, index);
}

static void try_one(const struct window *window, enum epoch epoch, enum operation operation,
                    int count, int scattering) {
    struct layout here = layout_of(count, scattering & 1), there = layout_of(count, scattering & 2);
    int fetches = operation == GET || operation == GET_ACCUMULATE;
    spread(window->base, count, there.stride, held, world_rank);
    spread(origin, count, here.stride, sent, world_rank);
    spread(result, count, here.stride, sent, -5);
    begin(epoch, window->handle);
    MPI_Request request = MPI_REQUEST_NULL;
    if (epoch == LOCK_ALL)
        request = start_request(operation, here, there, window);
    else
        issue(operation, here, there, window);
    free_layout(&here);
    free_layout(&there);
    if (epoch == LOCK_ALL) {
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        spread(origin, count, here.stride, sent, -9);
    } else {
        end(epoch, window->handle);
    }
    expect(result, count, here.stride, fetches ? held : sent, fetches ? next_rank() : -5);
    if (epoch == LOCK_ALL)
        end(epoch, window->handle);
    if (operation == GET)
        expect(window->base, count, there.stride, held, world_rank);
    else
        expect(window->base, count, there.stride, operation == PUT ? sent : summed,
               previous_rank());
}

/* Every pair of epoch and layout occurs for each operation, over the lengths and kinds. */
static void moves_data(const struct window *window) {
    for (int i = 0; i < COUNT_OF(counts); i++)
        for (int operation = 0; operation < OPERATION_COUNT; operation++)
            for (int epoch = 0; epoch < EPOCH_COUNT; epoch++) {
                int scattering = (i + epoch + (int)window->kind) % 4;
                check_case("kind %d, epoch %d, operation %d, %d ints, scattering %d", window->kind,
                           epoch, operation, counts[i], scattering);
                try_one(window, epoch, operation, counts[i], scattering);
            }
}

/* More target datatypes than a target remembers, and more small operations than a batch holds. */
static void mixes_many_operations(const struct window *window) {
    enum { TYPES = 11, ROUNDS = 3000, BLOCK = 2 * TYPES + 2 };
    MPI_Datatype types[TYPES];
    for (int i = 0; i < TYPES; i++) {
        MPI_Type_vector(2, 1, i + 2, MPI_INT, &types[i]);
        MPI_Type_commit(&types[i]);
    }
    MPI_Aint start = window->starts[next_rank()];
    MPI_Win_fence(0, window->handle);
    for (int i = 0; i < ROUNDS; i++) {
        origin[2 * i] = i;
        origin[2 * i + 1] = -i;
        MPI_Put(&origin[2 * i], 2, MPI_INT, next_rank(), start + i * BLOCK * (int)sizeof(int), 1,
                types[i % TYPES], window->handle);
    }
    MPI_Win_fence(0, window->handle);
    for (int i = 0; i < ROUNDS; i++)
        MPI_Get(&result[i], 1, MPI_INT, next_rank(),
                start + (i * BLOCK + i % TYPES + 2) * (int)sizeof(int), 1, MPI_INT, window->handle);
    MPI_Win_fence(0, window->handle);
    for (int i = 0; i < ROUNDS; i++) {
        CHECK_EQUAL(((int *)window->base)[i * BLOCK], i);
        CHECK_EQUAL(result[i], -i);
    }
    for (int i = 0; i < TYPES; i++)
        MPI_Type_free(&types[i]);
}

int main(void) {
    check_start();
    next = group_of_rank(next_rank());
    previous = group_of_rank(previous_rank());
    ON_EACH_KIND(moves_data, SPAN * sizeof(int));
    ON_EACH_KIND(mixes_many_operations, SPAN * sizeof(int));
    MPI_Group_free(&next);
    MPI_Group_free(&previous);
    return check_finish();
}
