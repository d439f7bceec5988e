/* Control and performance variables and their categories, before, during and after MPI.
 * Ranks: 2 */
#include "files.h"

#define FINE(call) CHECK_EQUAL(call, MPI_SUCCESS)

static MPI_T_pvar_session session;

static MPI_T_cvar_handle control(const char *name) {
    int index = -1, count = 0;
    MPI_T_cvar_handle handle;
    FINE(MPI_T_cvar_get_index(name, &index));
    FINE(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count));
    return handle;
}

static MPI_T_pvar_handle meter(const char *name, int class) {
    int index = -1, count = 0;
    MPI_T_pvar_handle handle;
    FINE(MPI_T_pvar_get_index(name, class, &index));
    FINE(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count));
    return handle;
}

static unsigned long long reading(MPI_T_pvar_handle handle) {
    unsigned long long value = 0;
    FINE(MPI_T_pvar_read(session, handle, &value));
    return value;
}

static void names_and_choices(void) {
    int index = -1, length = 0, count = 0, value = -1;
    char name[32];
    MPI_T_enum choices;
    FINE(MPI_T_cvar_get_index("MUSTER_NET", &index));
    FINE(MPI_T_cvar_get_info(index, NULL, &length, NULL, NULL, &choices, NULL, NULL, NULL, NULL));
    CHECK_EQUAL(length, sizeof "MUSTER_NET");
    FINE(MPI_T_enum_get_info(choices, &count, name, &(int){4}));
    CHECK_TEXT(name, "MUS");
    FINE(MPI_T_enum_get_item(choices, 1, &value, name, &(int){sizeof name}));
    CHECK(value == 1 && strcmp(name, "tcp") == 0);
    CHECK_EQUAL(MPI_T_enum_get_item(choices, count, NULL, NULL, NULL), MPI_T_ERR_INVALID_INDEX);
    CHECK_EQUAL(MPI_T_cvar_get_index("MUSTER_NOTHING", &index), MPI_T_ERR_INVALID_NAME);
    CHECK_EQUAL(MPI_T_cvar_write(control("MUSTER_NET"), &value), MPI_T_ERR_CVAR_SET_NEVER);
}

static void categories_hold_everything_once(void) {
    int categories = 0, cvars = 0, pvars = 0;
    FINE(MPI_T_category_get_num(&categories) || MPI_T_cvar_get_num(&cvars) ||
         MPI_T_pvar_get_num(&pvars));
    for (int i = 0, total = categories; i < total; i++) {
        int own[3];
        FINE(MPI_T_category_get_info(i, NULL, NULL, NULL, NULL, &own[0], &own[1], &own[2]));
        cvars -= own[0];
        pvars -= own[1];
        categories -= own[2];
    }
    CHECK(cvars == 0 && pvars == 0 && categories == 1);
}

/* The limit that was written before MPI_Init makes the receiver pause its sender. */
static void unexpected_messages(void) {
    static char data[20000];
    MPI_T_pvar_handle held = meter("MUSTER_UNEXPECTED_BYTES", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_pvar_handle pauses = meter("MUSTER_PAUSES", MPI_T_PVAR_CLASS_COUNTER);
    CHECK_EQUAL(MPI_T_pvar_stop(session, held), MPI_T_ERR_PVAR_NO_STARTSTOP);
    CHECK_EQUAL(MPI_T_pvar_reset(session, held), MPI_T_ERR_PVAR_NO_WRITE);
    FINE(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0) {
        MPI_Send(data, sizeof data, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK(reading(held) >= sizeof data && reading(pauses) == 1);
        MPI_Recv(data, sizeof data, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK(reading(held) < sizeof data);
    }
    FINE(MPI_T_pvar_handle_free(session, &held));
    CHECK_EQUAL(MPI_T_pvar_read(session, held, data), MPI_T_ERR_INVALID_HANDLE);
}

/* Also shows that interleaved ints reach the file system as one request. */
static void file_requests(void) {
    static int data[1000];
    MPI_T_pvar_handle writes = meter("MUSTER_FILE_WRITES", MPI_T_PVAR_CLASS_COUNTER);
    MPI_T_pvar_handle bytes = meter("MUSTER_FILE_BYTES_WRITTEN", MPI_T_PVAR_CLASS_AGGREGATE);
    MPI_File file = open_scratch(NULL);
    interleave(file, 1, MPI_INT, "native");
    for (int round = 0; round < 3; round++) {
        FINE((round == 1 ? MPI_T_pvar_start : MPI_T_pvar_stop)(session, MPI_T_PVAR_ALL_HANDLES));
        OK(MPI_File_write_all(file, data, COUNT_OF(data), MPI_INT, MPI_STATUS_IGNORE));
    }
    OK(MPI_File_close(&file));
    unsigned long long totals[2] = {reading(writes)};
    FINE(MPI_T_pvar_readreset(session, bytes, &totals[1]));
    CHECK_EQUAL(reading(bytes), 0);
    MPI_Allreduce(MPI_IN_PLACE, totals, 2, MPI_UNSIGNED_LONG_LONG, MPI_SUM, MPI_COMM_WORLD);
    CHECK(totals[0] == 1 && totals[1] == 2 * sizeof data);
}

int main(void) {
    int provided = 0, count = 0;
    unsigned long long limit = 10000;
    CHECK_EQUAL(MPI_T_cvar_get_num(&count), MPI_T_ERR_NOT_INITIALIZED);
    FINE(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided));
    names_and_choices();
    categories_hold_everything_once();
    FINE(MPI_T_cvar_write(control("MUSTER_UNEXPECTED_LIMIT"), &limit));
    CHECK(!getenv("MUSTER_UNEXPECTED_LIMIT"));
    FINE(MPI_T_cvar_write(control("MUSTER_PROGRESS_THREAD"), &(int){0}));
    CHECK_EQUAL(MPI_T_cvar_write(control("MUSTER_PROGRESS_THREAD"), &(int){2}), MPI_T_ERR_INVALID);
    FINE(MPI_T_pvar_session_create(&session));

    check_start();
    CHECK_EQUAL(MPI_T_cvar_write(control("MUSTER_PROGRESS_THREAD"), &(int){1}),
                MPI_T_ERR_CVAR_SET_NOT_NOW);
    unexpected_messages();
    file_requests();
    check_finish();

    limit = 0;
    FINE(MPI_T_cvar_read(control("MUSTER_UNEXPECTED_LIMIT"), &limit));
    CHECK_EQUAL(limit, 10000);
    FINE(MPI_T_finalize());
    CHECK_EQUAL(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED);
    FINE(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided));
    CHECK_EQUAL(MPI_T_pvar_session_free(&session), MPI_T_ERR_INVALID_SESSION);
    return MPI_T_finalize();
}
