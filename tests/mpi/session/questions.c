/* Process sets, hints and error handlers of a session, in a program with no world model.
 * Hosts: 1
 * Ranks: 1 3 */
#include "check.h"

static int calls;
static MPI_Session blamed;

static void count_error(MPI_Session *session, int *code, ...) {
    (void)code;
    blamed = *session;
    calls++;
}

static void check_hint(MPI_Info info, const char *key, const char *expected) {
    char value[64] = "";
    int found = 0;
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &found);
    CHECK_TEXT(value, expected);
    MPI_Info_free(&info);
}

static void check_psets(MPI_Session session) {
    const char *names[] = {"mpi://WORLD", "mpi://SELF", "mpix://SHARED"};
    const char *ranks = getenv("CHECK_RANKS"), *sizes[] = {ranks, "1", ranks};
    int count = 0;
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    CHECK_EQUAL(count, COUNT_OF(names));
    for (int n = 0; n < COUNT_OF(names); n++) {
        char name[32];
        int length = 0;
        MPI_Info info;
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &length, NULL);
        CHECK_EQUAL(length, strlen(names[n]) + 1);
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &length, name);
        CHECK_TEXT(name, names[n]);
        MPI_Session_get_pset_info(session, name, &info);
        check_hint(info, "mpi_size", sizes[n] ? sizes[n] : "1");
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &(int){4}, name);
        CHECK_TEXT(name, "mpi");
    }
}

int main(void) {
    MPI_Session session;
    MPI_Errhandler handler, current;
    MPI_Info info;
    MPI_Group group;
    MPI_Session_create_errhandler(count_error, &handler);
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "many");
    CHECK_ERROR(MPI_Session_init(info, handler, &session), MPI_ERR_INFO_VALUE);
    CHECK(calls == 1 && blamed == MPI_SESSION_NULL);

    MPI_Info_set(info, "thread_level", "MPI_THREAD_FUNNELED");
    MPI_Session_init(info, handler, &session);
    MPI_Info_free(&info);
    MPI_Session_get_info(session, &info);
    check_hint(info, "thread_level", "MPI_THREAD_FUNNELED");
    check_psets(session);

    MPI_Session_get_errhandler(session, &current);
    CHECK(current == handler);
    MPI_Errhandler_free(&current);
    MPI_Errhandler_free(&handler);
    CHECK_ERROR(MPI_Group_from_session_pset(session, "mpi://NONE", &group), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 3, &(int){0}, NULL), MPI_ERR_ARG);
    MPI_Session_call_errhandler(session, MPI_ERR_OTHER);
    CHECK(calls == 4 && blamed == session);
    MPI_Session_set_errhandler(session, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Session_get_pset_info(session, "", &info), MPI_ERR_ARG);
    CHECK_EQUAL(calls, 4);
    return MPI_Session_finalize(&session);
}
