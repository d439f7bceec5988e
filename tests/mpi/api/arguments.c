/* Each wrong argument gives its own error class, and leaves MPI usable.
 * Ranks: 1 3 */
#include <limits.h>
#include <stdint.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD
#define AS(type, value) ((type)(intptr_t)(value))

static int data[16], other[16], result;

static void bad_communicators(void) {
    MPI_Comm freed;
    MPI_Comm_dup(WORLD, &freed);
    MPI_Comm stale = freed;
    MPI_Comm_free(&freed);
    const MPI_Comm handles[] = {MPI_COMM_NULL,         stale,
                                AS(MPI_Comm, 0),       AS(MPI_Comm, -1),
                                AS(MPI_Comm, 0x12345), AS(MPI_Comm, MPI_INT),
                                AS(MPI_Comm, data)};
    for (int i = 0; i < COUNT_OF(handles); i++) {
        check_case("communicator %d", i);
        CHECK_ERROR(MPI_Comm_size(handles[i], &result), MPI_ERR_COMM);
        CHECK_ERROR(MPI_Send(data, 1, MPI_INT, 0, 0, handles[i]), MPI_ERR_COMM);
        CHECK_ERROR(MPI_Barrier(handles[i]), MPI_ERR_COMM);
    }
    MPI_Comm world = WORLD;
    CHECK_ERROR(MPI_Comm_free(&world), MPI_ERR_COMM);
    CHECK(world == WORLD);
}

static void bad_datatypes(void) {
    MPI_Datatype uncommitted, freed;
    MPI_Type_contiguous(2, MPI_INT, &uncommitted);
    MPI_Type_contiguous(2, MPI_INT, &freed);
    MPI_Type_commit(&freed);
    MPI_Datatype stale = freed;
    MPI_Type_free(&freed);
    const MPI_Datatype handles[] = {MPI_DATATYPE_NULL, uncommitted, stale, AS(MPI_Datatype, 0),
                                    AS(MPI_Datatype, MPI_SUM)};
    for (int i = 0; i < COUNT_OF(handles); i++) {
        check_case("datatype %d", i);
        CHECK_ERROR(MPI_Send(data, 1, handles[i], 0, 0, WORLD), MPI_ERR_TYPE);
        CHECK_ERROR(MPI_Bcast(data, 1, handles[i], 0, WORLD), MPI_ERR_TYPE);
        CHECK_ERROR(MPI_Allreduce(data, other, 1, handles[i], MPI_SUM, WORLD), MPI_ERR_TYPE);
        CHECK_ERROR(MPI_Pack(data, 1, handles[i], other, 64, &(int){0}, WORLD), MPI_ERR_TYPE);
    }
    MPI_Datatype members[] = {MPI_INT, MPI_DATATYPE_NULL};
    CHECK_ERROR(MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, members, &freed),
                MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Type_free(&members[0]), MPI_ERR_TYPE);
    MPI_Type_free(&uncommitted);
}

static void other_bad_handles(void) {
    check_case("other handles");
    MPI_Op sum = MPI_SUM;
    MPI_Request request = AS(MPI_Request, 77);
    MPI_Message message = MPI_MESSAGE_NULL;
    void *value;
    CHECK_ERROR(MPI_Group_size(MPI_GROUP_NULL, &result), MPI_ERR_GROUP);
    CHECK_ERROR(MPI_Allreduce(data, other, 1, MPI_INT, MPI_OP_NULL, WORLD), MPI_ERR_OP);
    CHECK_ERROR(MPI_Op_free(&sum), MPI_ERR_OP);
    CHECK_ERROR(MPI_Info_get_nkeys(MPI_INFO_NULL, &result), MPI_ERR_INFO);
    CHECK_ERROR(MPI_Comm_set_info(WORLD, AS(MPI_Info, 77)), MPI_ERR_INFO);
    CHECK_ERROR(MPI_Comm_get_attr(WORLD, MPI_KEYVAL_INVALID, &value, &result), MPI_ERR_KEYVAL);
    CHECK_ERROR(MPI_Mrecv(data, 1, MPI_INT, &message, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
    CHECK_ERROR(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
    CHECK_ERROR(MPI_Waitall(1, &request, MPI_STATUSES_IGNORE), MPI_ERR_REQUEST);
    CHECK_ERROR(MPI_Startall(1, &request), MPI_ERR_REQUEST);
    CHECK_ERROR(MPI_Request_free(&(MPI_Request){MPI_REQUEST_NULL}), MPI_ERR_REQUEST);
#ifdef MPI_ERR_ERRHANDLER
    CHECK_ERROR(MPI_Comm_set_errhandler(WORLD, MPI_ERRHANDLER_NULL), MPI_ERR_ERRHANDLER);
#else
    CHECK_ERROR(MPI_Comm_set_errhandler(WORLD, MPI_ERRHANDLER_NULL), MPI_ERR_ARG);
#endif

    /* A request that was freed while pending goes on, but its handle is no more. */
    MPI_Irecv(data, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    MPI_Request stale = request;
    MPI_Request_free(&request);
    CHECK_ERROR(MPI_Wait(&stale, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
    MPI_Ssend(other, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
}

/* The objects live on inside others, which a second free must not harm. */
static void freed_twice(void) {
    check_case("freed twice");
    MPI_Datatype inner, outer;
    MPI_Type_vector(2, 1, 2, MPI_INT, &inner);
    MPI_Type_commit(&inner);
    MPI_Type_contiguous(2, inner, &outer);
    CHECK_EQUAL(MPI_Type_free(&(MPI_Datatype){inner}), MPI_SUCCESS);
    CHECK_ERROR(MPI_Type_free(&inner), MPI_ERR_TYPE);
    MPI_Type_get_contents(outer, 1, 0, 1, data, NULL, &inner);
    CHECK_EQUAL(MPI_Type_free(&inner), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Type_free(&outer), MPI_SUCCESS);

    MPI_Group first, second;
    MPI_Comm_group(WORLD, &first);
    MPI_Comm_group(WORLD, &second);
    CHECK_EQUAL(MPI_Group_free(&(MPI_Group){first}), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Group_free(&second), MPI_SUCCESS);
    CHECK_ERROR(MPI_Group_free(&first), MPI_ERR_GROUP);
}

static void bad_numbers(void) {
    check_case("numbers");
    int counts[] = {-1, -1, -1};
    MPI_Datatype type;
    CHECK_ERROR(MPI_Send(data, -1, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Send_c(data, INT64_MAX, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Reduce(data, other, -1, MPI_INT, MPI_SUM, 0, WORLD), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Allgatherv(data, 1, MPI_INT, other, counts, data, MPI_INT, WORLD),
                MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Waitall(-1, NULL, MPI_STATUSES_IGNORE), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Send(data, 1, MPI_INT, world_size, 0, WORLD), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Send(data, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Probe(INT_MIN, 0, WORLD, MPI_STATUS_IGNORE), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Send(data, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD), MPI_ERR_TAG);
    CHECK_ERROR(MPI_Recv(data, 1, MPI_INT, 0, -7, WORLD, MPI_STATUS_IGNORE), MPI_ERR_TAG);
    CHECK_ERROR(MPI_Bcast(data, 1, MPI_INT, world_size, WORLD), MPI_ERR_ROOT);
    CHECK_ERROR(MPI_Bcast(data, 1, MPI_INT, MPI_ROOT, WORLD), MPI_ERR_ROOT);
    CHECK_ERROR(MPI_Bcast(data, 1, MPI_INT, MPI_PROC_NULL, WORLD), MPI_ERR_ROOT);
    CHECK_ERROR(MPI_Alloc_mem(-1, MPI_INFO_NULL, &(void *){0}), MPI_ERR_SIZE);
    CHECK_ERROR(MPI_Type_match_size(12345, 4, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Comm_split_type(WORLD, 12345, 0, MPI_INFO_NULL, &(MPI_Comm){0}), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Neighbor_allgather(data, 1, MPI_INT, other, 1, MPI_INT, WORLD),
                MPI_ERR_TOPOLOGY);
}

static void bad_addresses(void) {
    check_case("addresses");
    MPI_Info info;
    MPI_Info_create(&info);
    CHECK_ERROR(MPI_Info_set(info, NULL, "value"), MPI_ERR_INFO_KEY);
    CHECK_ERROR(MPI_Info_set(info, "key", NULL), MPI_ERR_INFO_VALUE);
    MPI_Info_free(&info);
    CHECK_ERROR(MPI_Comm_rank(WORLD, NULL), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Comm_set_name(WORLD, NULL), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Isend(data, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Ibarrier(WORLD, NULL), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Wait(NULL, MPI_STATUS_IGNORE), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Get_count(MPI_STATUS_IGNORE, MPI_INT, &result), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Op_create(NULL, 1, &(MPI_Op){0}), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_indexed(1, NULL, data, MPI_INT, &(MPI_Datatype){0}), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Allgatherv(data, 1, MPI_INT, other, NULL, data, MPI_INT, WORLD), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Send(MPI_IN_PLACE, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Bcast(MPI_IN_PLACE, 1, MPI_INT, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Allreduce(data, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Allreduce(MPI_IN_PLACE, NULL, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
    if (world_rank != 0)
        CHECK_ERROR(MPI_Reduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_SUM, 0, WORLD), MPI_ERR_BUFFER);
}

static void aliased_buffers(void) {
    check_case("aliasing");
    int one = 1;
    int code = MPI_Allreduce(&one, &one, 1, MPI_INT, MPI_SUM, WORLD);
#ifdef OMPI_COMM_TYPE_NODE /* Open MPI's ABI, whose programs get away with it */
    CHECK_EQUAL(code, MPI_SUCCESS);
    CHECK_EQUAL(one, world_size);
#else
    CHECK_ERROR(code, MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Alltoall(data, 1, MPI_INT, data, 1, MPI_INT, WORLD), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Allgather(&data[world_rank], 1, MPI_INT, data, 1, MPI_INT, WORLD),
                MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Exscan(data, data, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Reduce_local(data, data, 1, MPI_INT, MPI_SUM), MPI_ERR_BUFFER);
#endif
}

static void sum_of_bytes(void) {
    check_case("a sum of MPI_BYTE");
    unsigned char one = 1, sum = 0;
    int code = MPI_Allreduce(&one, &sum, 1, MPI_BYTE, MPI_SUM, WORLD);
#ifdef OMPI_COMM_TYPE_NODE
    CHECK(code == MPI_SUCCESS && sum == world_size);
#else
    CHECK_ERROR(code, MPI_ERR_OP);
#endif
}

static void ignored_arguments(void) {
    check_case("ignored arguments");
    const MPI_Datatype none = MPI_DATATYPE_NULL;
    int counts[] = {1, 1, 1}, offsets[] = {0, 1, 2}, zeros[] = {0, 0, 0};
    data[0] = 10;
    int mine = 10 + world_rank;
    CHECK_EQUAL(world_rank == 0
                    ? MPI_Gatherv(MPI_IN_PLACE, -1, none, data, counts, offsets, MPI_INT, 0, WORLD)
                    : MPI_Gatherv(&mine, 1, MPI_INT, NULL, NULL, NULL, none, 0, WORLD),
                MPI_SUCCESS);
    for (int rank = 0; world_rank == 0 && rank < world_size; rank++)
        CHECK_EQUAL(data[rank], 10 + rank);
    CHECK_EQUAL(world_rank == 0 ? MPI_Scatter(data, 1, MPI_INT, MPI_IN_PLACE, -1, none, 0, WORLD)
                                : MPI_Scatter(NULL, -1, none, &result, 1, MPI_INT, 0, WORLD),
                MPI_SUCCESS);
    CHECK(world_rank == 0 || result == mine);
    CHECK_EQUAL(MPI_Exscan(&mine, world_rank ? &result : NULL, 1, MPI_INT, MPI_MIN, WORLD), 0);
    CHECK(world_rank == 0 || result == 10);
    const MPI_Datatype types[] = {none, none, none};
    CHECK_EQUAL(MPI_Alltoallw(NULL, zeros, zeros, types, NULL, zeros, zeros, types, WORLD), 0);
    CHECK_EQUAL(MPI_Sendrecv(NULL, 0, none, world_rank, 0, NULL, 0, none, world_rank, 0, WORLD,
                             MPI_STATUS_IGNORE),
                MPI_SUCCESS);
}

/* Across an intercommunicator, only the root and the other group take part. */
static void intercommunicator_roles(void) {
    check_case("intercommunicator");
    MPI_Comm half, inter;
    int is_last = world_rank == world_size - 1;
    MPI_Comm_split(WORLD, is_last, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, is_last ? 0 : world_size - 1, 0, &inter);
    CHECK_ERROR(MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_SUM, inter), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Scan(data, other, 1, MPI_INT, MPI_SUM, inter), MPI_ERR_COMM);
    int code;
    if (is_last)
        code = MPI_Reduce(&(int){42}, NULL, 1, MPI_INT, MPI_SUM, 0, inter);
    else if (world_rank == 0)
        code = MPI_Reduce(NULL, &result, 1, MPI_INT, MPI_SUM, MPI_ROOT, inter);
    else
        code = MPI_Reduce(NULL, NULL, -1, MPI_DATATYPE_NULL, MPI_OP_NULL, MPI_PROC_NULL, inter);
    CHECK_EQUAL(code, MPI_SUCCESS);
    CHECK(world_rank != 0 || result == 42);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

int main(void) {
    check_start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    bad_communicators();
    bad_datatypes();
    other_bad_handles();
    freed_twice();
    bad_numbers();
    bad_addresses();
    aliased_buffers();
    sum_of_bytes();
    ignored_arguments();
    if (world_size > 1)
        intercommunicator_roles();
    return check_finish();
}
