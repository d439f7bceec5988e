/* meter.h - the library's performance variables, for tests of which way data went. */
#pragma once

#include "check.h"

static MPI_T_pvar_session meter_session;

static inline MPI_T_pvar_handle meter_start(const char *name, int class) {
    MPI_T_pvar_handle handle;
    int index, count;
    if (!meter_session) {
        MPI_T_init_thread(MPI_THREAD_SINGLE, &(int){0});
        MPI_T_pvar_session_create(&meter_session);
    }
    CHECK_EQUAL(MPI_T_pvar_get_index(name, class, &index), MPI_SUCCESS);
    MPI_T_pvar_handle_alloc(meter_session, index, NULL, &handle, &count);
    MPI_T_pvar_start(meter_session, handle);
    return handle;
}

/* What it has counted since the last time. */
static inline unsigned long long meter_take(MPI_T_pvar_handle handle) {
    unsigned long long value = 0;
    MPI_T_pvar_readreset(meter_session, handle, &value);
    return value;
}
