/* Makes the mistake that its argument names, on the last rank. "none" makes many calls that only
 * look like mistakes. It needs from two to eight ranks. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static const char *mistake;
static int rank, size, in[256], out[256];

static int is(const char *name) {
    return strcmp(mistake, name) == 0;
}

static int errs(const char *name) {
    return is(name) && rank == size - 1;
}

static MPI_Datatype pair_of(MPI_Datatype first, MPI_Datatype second) {
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4}, (MPI_Datatype[]){first, second},
                           &type);
    MPI_Type_commit(&type);
    return type;
}

static void collectives(void) {
    MPI_Request request;
    MPI_Comm named;
    if (errs("finalize"))
        MPI_Finalize();
    if (errs("call"))
        MPI_Barrier(WORLD);
    MPI_Bcast(in, errs("count") ? 3 : 4, errs("type") ? MPI_FLOAT : MPI_INT, errs("root"), WORLD);
    MPI_Comm_dup(WORLD, &named);
    MPI_Comm_set_name(named, "solver");
    MPI_Allreduce(in, out, 1, MPI_INT, errs("op") ? MPI_MAX : MPI_SUM, named);
    MPI_Ireduce(in, out, 1, errs("nonblocking") ? MPI_FLOAT : MPI_INT, MPI_SUM, 0, named, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Datatype mixed = errs("order") ? pair_of(MPI_FLOAT, MPI_INT) : pair_of(MPI_INT, MPI_FLOAT);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, 2, mixed, WORLD);
    int counts[8] = {1, 2, 3, 4, 5, 6, 7, 8}, offsets[8] = {0, 8, 16, 24, 32, 40, 48, 56};
    MPI_Gatherv(in, rank + !errs("gatherv"), MPI_INT, out, counts, offsets, MPI_INT, 0, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, counts, offsets, MPI_INT, WORLD);
    counts[0] += errs("recvcounts");
    MPI_Reduce_scatter(in, out, counts, MPI_INT, MPI_SUM, WORLD);
    MPI_Bcast(in, rank ? 1 : 2, rank ? pair_of(MPI_INT, MPI_INT) : MPI_INT, 0, WORLD);
    MPI_Bcast(in, rank ? 8 : 1, rank ? MPI_PACKED : mixed, 0, WORLD);
}

static void send_all(int peer) {
    MPI_Request request;
    MPI_Send(in, 4, MPI_INT, peer, 1, WORLD);
    MPI_Send(in, 4, MPI_FLOAT, peer, 1, WORLD);
    MPI_Send(in, 2, pair_of(MPI_INT, MPI_FLOAT), peer, 2, WORLD);
    MPI_Send(in, 1, MPI_INT, peer, 3, WORLD);
    MPI_Send(in, 8, MPI_BYTE, peer, 4, WORLD);
    MPI_Isend(in, 3, MPI_INT, peer, 5, WORLD, &request);
    if (!is("leaked_send"))
        MPI_Request_free(&request);
}

static void receive_all(void) {
    MPI_Request request;
    MPI_Recv(out, 9, errs("receive") ? MPI_DOUBLE : MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(out, 4, MPI_FLOAT, 0, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(out, 4, errs("wildcard") ? MPI_INT : pair_of(MPI_INT, MPI_FLOAT), MPI_ANY_SOURCE,
              MPI_ANY_TAG, WORLD, &request);
    MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
    MPI_Recv(out, 1, pair_of(MPI_INT, MPI_FLOAT), 0, 3, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(out, 1, MPI_DOUBLE, 0, 4, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv_init(out, 3, errs("persistent") ? MPI_FLOAT : MPI_INT, 0, 5, WORLD, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int tag = 7; errs("leaked_receives") && tag < 9; tag++)
        MPI_Irecv(out + tag, 1, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, &request);
}

int main(int argument_count, char **arguments) {
    mistake = arguments[argument_count - 1];
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    collectives();
    if (rank == 0)
        send_all(size - 1);
    if (rank == size - 1)
        receive_all();
    printf("rank %d is done\n", rank);
    return MPI_Finalize();
}
