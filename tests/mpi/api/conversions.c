/* Whatever differs between the ABIs crosses into the library and back intact. This uses only
 * MPI 3.1, so that it can also be built with the real headers of Open MPI and MPICH.
 * Ranks: 1 3 */
#include "check.h"

static void statuses_and_wildcards(void) {
    MPI_Request requests[3] = {MPI_REQUEST_NULL};
    MPI_Status statuses[3];
    int in[4], count = 0;
    MPI_Irecv(in, 4, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_SELF, &requests[1]);
    MPI_Irecv(in, 4, MPI_INT, MPI_PROC_NULL, 1, MPI_COMM_SELF, &requests[2]);
    MPI_Send((int[]){1, 2, 3}, 3, MPI_INT, 0, 9, MPI_COMM_SELF);
    MPI_Waitall(3, requests, statuses);
    CHECK(statuses[0].MPI_SOURCE == MPI_ANY_SOURCE && statuses[0].MPI_TAG == MPI_ANY_TAG);
    CHECK(statuses[1].MPI_SOURCE == 0 && statuses[1].MPI_TAG == 9);
    CHECK(statuses[2].MPI_SOURCE == MPI_PROC_NULL && statuses[2].MPI_TAG == MPI_ANY_TAG);
    CHECK(requests[1] == MPI_REQUEST_NULL);
    MPI_Get_count(&statuses[1], MPI_INT, &count);
    CHECK_EQUAL(count, 3);

    int flag = 1;
    MPI_Iprobe(0, 0, MPI_COMM_SELF, &flag, &statuses[1]);
    CHECK(!flag && statuses[1].MPI_TAG == 9);

    MPI_Count large = 0;
    MPI_Status_set_elements_x(statuses, MPI_BYTE, (MPI_Count)5 << 40);
    MPI_Status_set_cancelled(statuses, 1);
    MPI_Get_elements_x(statuses, MPI_BYTE, &large);
    MPI_Get_count(statuses, MPI_BYTE, &count);
    MPI_Test_cancelled(statuses, &flag);
    CHECK(large == (MPI_Count)5 << 40 && count == MPI_UNDEFINED && flag);

    MPI_Message message;
    MPI_Mprobe(MPI_PROC_NULL, 0, MPI_COMM_SELF, &message, MPI_STATUS_IGNORE);
    CHECK(message == MPI_MESSAGE_NO_PROC);
}

static void add(void *in, void *inout, int *length, MPI_Datatype *type) {
    CHECK(*type == MPI_INT);
    for (int i = 0; i < *length; i++)
        ((int *)inout)[i] += ((int *)in)[i];
}

static int count_deletion(MPI_Comm comm, int keyval, void *value, void *state) {
    CHECK(comm != MPI_COMM_NULL && keyval == *(int *)state);
    ++*(int *)value;
    return MPI_SUCCESS;
}

static void callbacks(void) {
    MPI_Op op;
    int sum = 1;
    MPI_Op_create(add, 1, &op);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, op, MPI_COMM_WORLD);
    MPI_Op_free(&op);
    CHECK(sum == world_size && op == MPI_OP_NULL);

    int kept, dropped, deletions = 0, found = 0, *value = NULL;
    MPI_Comm copy;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, count_deletion, &kept, &kept);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &dropped, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, kept, &deletions);
    MPI_Comm_set_attr(MPI_COMM_WORLD, dropped, &deletions);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_get_attr(copy, kept, &value, &found);
    CHECK(found && value == &deletions);
    MPI_Comm_get_attr(copy, dropped, &value, &found);
    CHECK(!found);
    MPI_Comm_free(&copy);
    MPI_Comm_delete_attr(MPI_COMM_WORLD, kept);
    MPI_Comm_free_keyval(&kept);
    CHECK(deletions == 2 && copy == MPI_COMM_NULL && kept == MPI_KEYVAL_INVALID);
}

static int predefined_attribute(int keyval) {
    int *value, found = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, keyval, &value, &found);
    CHECK(found);
    return *value;
}

static void constants_that_come_back(void) {
    CHECK_EQUAL(predefined_attribute(MPI_TAG_UB), 2147483647);
    CHECK_EQUAL(predefined_attribute(MPI_HOST), MPI_PROC_NULL);
    CHECK_EQUAL(predefined_attribute(MPI_IO), MPI_ANY_SOURCE);
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    CHECK(handler == MPI_ERRORS_ARE_FATAL);

    MPI_Datatype array, old;
    int sizes[] = {4}, integers[8], numbers[4];
    MPI_Type_create_darray(1, 0, 1, sizes, (int[]){MPI_DISTRIBUTE_CYCLIC},
                           (int[]){MPI_DISTRIBUTE_DFLT_DARG}, (int[]){1}, MPI_ORDER_FORTRAN,
                           MPI_DOUBLE_INT, &array);
    MPI_Type_get_envelope(array, &numbers[0], &numbers[1], &numbers[2], &numbers[3]);
    CHECK_EQUAL(numbers[3], MPI_COMBINER_DARRAY);
    MPI_Type_get_contents(array, 8, 0, 1, integers, NULL, &old);
    CHECK(integers[4] == MPI_DISTRIBUTE_CYCLIC && integers[5] == MPI_DISTRIBUTE_DFLT_DARG);
    CHECK(integers[7] == MPI_ORDER_FORTRAN && old == MPI_DOUBLE_INT);
    MPI_Type_free(&array);

    MPI_Group group, empty;
    MPI_Comm_group(MPI_COMM_WORLD, &group);
    MPI_Group_incl(group, 0, NULL, &empty);
    MPI_Group_translate_ranks(group, 2, (int[]){MPI_PROC_NULL, 0}, empty, numbers);
    CHECK(empty == MPI_GROUP_EMPTY && numbers[0] == MPI_PROC_NULL && numbers[1] == MPI_UNDEFINED);
    MPI_Group_free(&group);

    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 1, &(int){0}, (int *volatile){MPI_UNWEIGHTED}, 1,
                                   &(int){0}, (int *volatile){MPI_UNWEIGHTED}, MPI_INFO_NULL, 0,
                                   &graph);
    MPI_Dist_graph_neighbors_count(graph, &numbers[0], &numbers[1], &numbers[2]);
    MPI_Topo_test(graph, &numbers[0]);
    MPI_Comm_compare(graph, MPI_COMM_SELF, &numbers[1]);
    CHECK(numbers[0] == MPI_DIST_GRAPH && numbers[1] == MPI_CONGRUENT && !numbers[2]);
    MPI_Comm_free(&graph);
}

static void names_fit_their_limit(void) {
    char name[1000] = "";
    int length = 0;
    memset(name, 'x', sizeof name - 1);
    MPI_Comm_set_name(MPI_COMM_SELF, name);
    MPI_Comm_get_name(MPI_COMM_SELF, name, &length);
    CHECK(length == MPI_MAX_OBJECT_NAME - 1 && !name[length]);
    MPI_Type_get_name(MPI_LONG_DOUBLE, name, &length);
    CHECK_TEXT(name, "MPI_LONG_DOUBLE");
}

#ifdef MPI_ABI_VERSION
#define ROUND_TRIP(kind, handle) CHECK(MPI_##kind##_fromint(MPI_##kind##_toint(handle)) == (handle))
#else
#define ROUND_TRIP(kind, handle) CHECK(MPI_##kind##_f2c(MPI_##kind##_c2f(handle)) == (handle))
#endif

static void handles_as_integers(void) {
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, comm, &request);
    ROUND_TRIP(Comm, comm);
    ROUND_TRIP(Comm, MPI_COMM_WORLD);
    ROUND_TRIP(Comm, MPI_COMM_NULL);
    ROUND_TRIP(Request, request);
    ROUND_TRIP(Request, MPI_REQUEST_NULL);
    ROUND_TRIP(Type, MPI_FLOAT_INT);
    ROUND_TRIP(Op, MPI_MAXLOC);
    ROUND_TRIP(Info, MPI_INFO_ENV);
    ROUND_TRIP(File, MPI_FILE_NULL);
    MPI_Request_free(&request);
    MPI_Comm_free(&comm);
#ifndef MPI_ABI_VERSION
    MPI_Status status = {.MPI_TAG = 6}, back;
    MPI_Fint words[sizeof status / sizeof(MPI_Fint)];
    int count = 0;
    MPI_Status_set_elements(&status, MPI_INT, 7);
    MPI_Status_c2f(&status, words);
    MPI_Status_f2c(words, &back);
    MPI_Get_count(&back, MPI_INT, &count);
    CHECK(back.MPI_TAG == 6 && count == 7);
#endif
}

/* More members than the stack has room for. */
static void long_arrays(void) {
    enum { MEMBERS = 3000 };
    static int lengths[MEMBERS];
    static MPI_Aint offsets[MEMBERS];
    static MPI_Datatype types[MEMBERS];
    for (int i = 0; i < MEMBERS; i++) {
        lengths[i] = 1;
        offsets[i] = 8 * i;
        types[i] = i % 2 ? MPI_CHAR : MPI_DOUBLE;
    }
    MPI_Datatype type;
    int size = 0;
    MPI_Type_create_struct(MEMBERS, lengths, offsets, types, &type);
    MPI_Type_size(type, &size);
    CHECK_EQUAL(size, MEMBERS / 2 * 9);
    MPI_Type_free(&type);
}

int main(void) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(version, &(int){0});
    CHECK(strncmp(version, "Muster ", 7) == 0);
    check_start();
    statuses_and_wildcards();
    callbacks();
    constants_that_come_back();
    names_fit_their_limit();
    handles_as_integers();
    long_arrays();
    return check_finish();
}
