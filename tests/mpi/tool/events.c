/* Events reach their callback with values and times, or are counted as dropped.
 * Ranks: 1
 * ABIs: standard mpich */
#include "files.h"

#define FINE(call) CHECK_EQUAL(call, MPI_SUCCESS)

struct heard {
    int events, freed;
    MPI_Count dropped, values[2], time;
};

static void on_event(MPI_T_event_instance event, MPI_T_event_registration registration,
                     MPI_T_cb_safety safety, void *data) {
    (void)registration;
    struct heard *heard = data;
    MPI_Count second = -1, before = heard->time;
    int source = -1;
    FINE(MPI_T_event_copy(event, heard->values) || MPI_T_event_read(event, 1, &second));
    FINE(MPI_T_event_get_timestamp(event, &heard->time) || MPI_T_event_get_source(event, &source));
    CHECK(second == heard->values[1] && heard->time >= before && source == 0);
    CHECK(safety == MPI_T_CB_REQUIRE_NONE && !heard->freed);
    heard->events++;
}

static void on_dropped(MPI_Count count, MPI_T_event_registration registration, int source,
                       MPI_T_cb_safety safety, void *data) {
    (void)registration, (void)source, (void)safety;
    ((struct heard *)data)->dropped += count;
}

static void on_free(MPI_T_event_registration registration, MPI_T_cb_safety safety, void *data) {
    (void)registration, (void)safety;
    ((struct heard *)data)->freed++;
}

static MPI_T_event_registration listen_for(const char *name, struct heard *heard) {
    int index = -1, count = 2;
    MPI_Datatype types[2];
    MPI_Aint places[2];
    MPI_T_event_registration registration;
    FINE(MPI_T_event_get_index(name, &index));
    FINE(MPI_T_event_get_info(index, NULL, NULL, NULL, types, places, &count, NULL, NULL, NULL,
                              NULL, NULL));
    CHECK(count == 2 && types[1] == MPI_COUNT && places[1] == sizeof(MPI_Count));
    FINE(MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &registration));
    FINE(MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_NONE, MPI_INFO_NULL, heard,
                                       on_event));
    FINE(MPI_T_event_set_dropped_handler(registration, on_dropped));
    FINE(MPI_T_source_get_timestamp(0, &heard->time));
    return registration;
}

int main(void) {
    enum { WRITES = 1500 };
    static char data[1 << 20]; /* too long to be sent at once */
    struct heard offers = {0}, accesses = {0};
    int provided = 0, flag = 0;
    FINE(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided));
    MPI_T_event_registration for_offers = listen_for("MUSTER_OFFER", &offers);
    MPI_T_event_registration for_accesses = listen_for("MUSTER_FILE_ACCESS", &accesses);
    check_start();

    MPI_Sendrecv_replace(data, sizeof data, MPI_CHAR, 0, 0, 0, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    MPI_Iprobe(0, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    CHECK(offers.events == 1 && offers.values[0] == 0 && offers.values[1] == sizeof data);

    MPI_File file = open_scratch(NULL);
    for (int i = 0; i < WRITES; i++)
        OK(MPI_File_write(file, data, 3, MPI_CHAR, MPI_STATUS_IGNORE));
    FINE(MPI_T_event_handle_free(for_accesses, &accesses, on_free));
    CHECK(accesses.dropped > 0 && accesses.events + accesses.dropped == WRITES);
    CHECK(accesses.freed == 1 && accesses.values[0] == 0 && accesses.values[1] == 3);
    CHECK_EQUAL(MPI_T_event_handle_free(for_accesses, NULL, NULL), MPI_T_ERR_INVALID_HANDLE);
    OK(MPI_File_close(&file));

    check_finish();
    FINE(MPI_T_event_handle_free(for_offers, NULL, NULL));
    return MPI_T_finalize();
}
