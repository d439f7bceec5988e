/* A communicator's name, hints and error handler, and what its children inherit.
 * Ranks: 1 2 */
#include "members.h"

static void expect_name(MPI_Comm comm, const char *expected) {
    char name[MPI_MAX_OBJECT_NAME];
    int length = -1;
    MPI_Comm_get_name(comm, name, &length);
    CHECK_TEXT(name, expected);
    CHECK_EQUAL(length, strlen(expected));
}

static void names(void) {
    expect_name(MPI_COMM_WORLD, "MPI_COMM_WORLD");
    expect_name(MPI_COMM_SELF, "MPI_COMM_SELF");
    expect_name(MPI_COMM_NULL, "MPI_COMM_NULL");
    char type_name[MPI_MAX_OBJECT_NAME];
    MPI_Type_get_name(MPI_DATATYPE_NULL, type_name, &(int){0});
    CHECK_TEXT(type_name, "MPI_DATATYPE_NULL");
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    expect_name(comm, "");
    MPI_Comm_set_name(comm, "  two words  ");
    expect_name(comm, "  two words");
    char too_long[2 * MPI_MAX_OBJECT_NAME] = "";
    memset(too_long, 'x', sizeof too_long - 1);
    MPI_Comm_set_name(comm, too_long);
    too_long[MPI_MAX_OBJECT_NAME - 1] = '\0';
    expect_name(comm, too_long);
    MPI_Comm_free(&comm);
}

static void expect_hint(MPI_Comm comm, const char *key, const char *expected) {
    MPI_Info hints;
    MPI_Comm_get_info(comm, &hints);
    char value[MPI_MAX_INFO_VAL] = "missing";
    int found = 0;
    MPI_Info_get_string(hints, key, &(int){sizeof value}, value, &found);
    CHECK_TEXT(value, expected);
    MPI_Info_free(&hints);
}

static void hints(void) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_no_any_tag", "true");
    MPI_Info_set(info, "unheard_of", "true");
    MPI_Comm comm;
    MPI_Comm_dup_with_info(MPI_COMM_WORLD, info, &comm);
    expect_hint(comm, "mpi_assert_no_any_source", "false");
    expect_hint(comm, "unheard_of", "missing");
    MPI_Info_delete(info, "mpi_assert_no_any_tag");
    MPI_Info_set(info, "mpi_assert_no_any_source", "true");
    MPI_Comm_set_info(comm, info);
    MPI_Info_free(&info);
    expect_hint(comm, "mpi_assert_no_any_tag", "true");
    expect_hint(comm, "mpi_assert_no_any_source", "true");
    MPI_Comm copy;
    MPI_Comm_dup(comm, &copy);
    expect_hint(copy, "mpi_assert_no_any_tag", "false");
    MPI_Comm_free(&copy);
    MPI_Comm_free(&comm);
}

static int handled_class;

static void remember(MPI_Comm *comm, int *code, ...) {
    (void)comm;
    handled_class = check_class_of(*code);
}

/* The handler outlives its handle, its first communicator, and the one whose request fails. */
static void handlers(void) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(remember, &handler);
    MPI_Comm parent;
    MPI_Comm child;
    MPI_Comm_dup(MPI_COMM_WORLD, &parent);
    MPI_Comm_set_errhandler(parent, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_split(parent, 0, 0, &child);
    MPI_Comm_free(&parent);

    CHECK_ERROR(MPI_Comm_remote_size(child, &(int){0}), MPI_ERR_COMM);
    CHECK_EQUAL(handled_class, MPI_ERR_COMM);

    int values[3] = {0};
    MPI_Request request;
    MPI_Irecv(&values[2], 1, MPI_INT, world_rank, 0, child, &request);
    MPI_Send(values, 2, MPI_INT, world_rank, 0, child);
    MPI_Comm_free(&child);
    MPI_Comm_dup(MPI_COMM_WORLD, &parent);
    CHECK_ERROR(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
    CHECK_EQUAL(handled_class, MPI_ERR_TRUNCATE);

    for (int i = 0; i < 3; i++) {
        MPI_Comm_get_errhandler(parent, &handler);
        CHECK(handler == MPI_ERRORS_ARE_FATAL);
        MPI_Errhandler_free(&handler);
    }
    MPI_Comm_free(&parent);
}

int main(void) {
    check_start();
    names();
    hints();
    handlers();
    return check_finish();
}
