/* A correct program that passes through each part of the library once, for a memory checker to
 * watch. Whatever it receives lands in undefined memory, and is then looked at. With the argument
 * "padding" it also sends undefined bytes, as programs do that send structs whole. */
#include <unistd.h>

#include "check.h"

static int next, previous;

static int *undefined(int count) {
    int *items = malloc((size_t)count * sizeof *items);
    CHECK(items);
    return items;
}

static int *numbered(int count, int rank) {
    int *items = undefined(count);
    for (int i = 0; i < count; i++)
        items[i] = rank + i;
    return items;
}

/* Frees the items. */
static void expect_numbered(int *items, int count, int stride, int rank) {
    for (int i = 0; i < count; i += stride)
        CHECK_EQUAL(items[i], rank + i);
    free(items);
}

static MPI_Datatype every_third(int count) {
    MPI_Datatype type;
    MPI_Type_vector((count + 2) / 3, 1, 3, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

/* The memory that carried undefined bytes one way may carry the answer back. */
static void answer_undefined_bytes(int count) {
    int *in = undefined(count), *out = world_rank ? numbered(count, 0) : undefined(count);
    if (world_rank == 0)
        MPI_Send(out, count, MPI_INT, 1, 0, MPI_COMM_WORLD);
    if (world_rank < 2)
        MPI_Recv(in, count, MPI_INT, 1 - world_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (world_rank == 1)
        MPI_Send(out, count, MPI_INT, 0, 0, MPI_COMM_WORLD);
    expect_numbered(in, world_rank ? 0 : count, 1, 0);
    in = undefined(count * world_size);
    MPI_Allgather(out, count, MPI_INT, in, count, MPI_INT, MPI_COMM_WORLD);
    free(in);
    free(out);
}

static void messages(int count) {
    MPI_Datatype type = every_third(count);
    MPI_Request request;
    int *out = numbered(count, world_rank), *in = undefined(count);
    MPI_Sendrecv(out, 1, type, next, 0, in, 1, type, previous, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    expect_numbered(in, count, 3, previous);
    in = undefined(count);
    MPI_Issend(out, count, MPI_INT, next, 1, MPI_COMM_WORLD, &request);
    if (world_rank == 0) /* its receiver may fetch the data meanwhile */
        usleep(20000);
    MPI_Recv(in, count, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect_numbered(in, count, 1, previous);
    MPI_Type_free(&type);
    free(out);
}

static void collectives(int count, MPI_Comm comm) {
    MPI_Request request;
    int *out = numbered(count, world_rank), *in = undefined(count);
    MPI_Allreduce(out, in, count, MPI_INT, MPI_MAX, comm);
    expect_numbered(in, count, 1, world_size - 1);
    in = world_rank ? undefined(count) : numbered(count, 7);
    MPI_Ibcast(in, count, MPI_INT, 0, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect_numbered(in, count, 1, 7);
    in = undefined(count * world_size);
    MPI_Allgather(out, count, MPI_INT, in, count, MPI_INT, comm);
    expect_numbered(in, count, 1, 0);
    free(out);
}

static void one_sided(int count) {
    MPI_Datatype type = every_third(count);
    MPI_Win window;
    int *out = numbered(count, world_rank), *memory = undefined(count), *in = undefined(count);
    MPI_Win_create(memory, count * (MPI_Aint)sizeof(int), sizeof(int), MPI_INFO_NULL,
                   MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, count, MPI_INT, next, 0, count, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window);
    MPI_Get_accumulate(out, 1, type, in, 1, type, next, 0, 1, type, MPI_MAX, window);
    MPI_Win_unlock(next, window);
    MPI_Win_free(&window);
    expect_numbered(memory, count, 1, previous);
    expect_numbered(in, count, 3, world_rank);
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Accumulate(out, 1, MPI_INT, next, 0, 1, MPI_INT, MPI_REPLACE, window);
    MPI_Win_fence(0, window);
    CHECK_EQUAL(*memory, previous);
    MPI_Win_free(&window);
    MPI_Type_free(&type);
    free(out);
}

static void files(int count) {
    MPI_Datatype spread;
    MPI_File file;
    MPI_Request request;
    int *out = numbered(count, world_rank), *in = undefined(count);
    MPI_Type_create_resized(MPI_INT, 0, (world_size + 1) * (MPI_Aint)sizeof(int), &spread);
    MPI_Type_commit(&spread);
    MPI_File_open(MPI_COMM_WORLD, "tour.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_File_write_ordered(file, out, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_set_view(file, world_rank * (MPI_Offset)sizeof(int), MPI_INT, spread, "native",
                      MPI_INFO_NULL);
    MPI_File_write_all(file, out, count, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iread_at(file, 0, in, count, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect_numbered(in, count, 1, world_rank);
    in = undefined(count);
    MPI_File_read_at_all(file, 0, in, count, MPI_INT, MPI_STATUS_IGNORE);
    expect_numbered(in, count, 1, world_rank);
    MPI_File_close(&file);
    MPI_Type_free(&spread);
    free(out);
}

static void groups(void) {
    MPI_Comm half, between, connected;
    char port[MPI_MAX_PORT_NAME] = "";
    int side = world_rank > 0;
    MPI_Comm_split(MPI_COMM_WORLD, side, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, !side, 0, &between);
    if (!side)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, MPI_COMM_WORLD);
    (side ? MPI_Comm_connect : MPI_Comm_accept)(port, MPI_INFO_NULL, 0, half, &connected);
    MPI_Comm_disconnect(&connected);
    if (!side)
        MPI_Close_port(port);
    MPI_Comm_free(&between);
    MPI_Comm_free(&half);
}

int main(int argument_count, char **arguments) {
    static const int counts[] = {1, 50, 1000, 12000, 90000};
    MPI_Comm copy;
    check_start();
    next = (world_rank + 1) % world_size;
    previous = (world_rank + world_size - 1) % world_size;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    for (int i = 0; i < COUNT_OF(counts); i++) {
        if (argument_count > 1 && strcmp(arguments[1], "padding") == 0)
            answer_undefined_bytes(counts[i]);
        messages(counts[i]);
        collectives(counts[i], i % 2 ? copy : MPI_COMM_WORLD);
        one_sided(counts[i]);
    }
    files(1000);
    groups();
    MPI_Comm_free(&copy);
    return check_finish();
}
