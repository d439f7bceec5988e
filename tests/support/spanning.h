/* spanning.h - checks that a communicator between jobs does all that one within a job does. */
#pragma once

#include "check.h"

static inline void spanning_check_messages(MPI_Comm comm, int rank, int size) {
    enum { LENGTH = 100000 };
    int *out = check_allocate(LENGTH, sizeof *out), *in = check_allocate(LENGTH, sizeof *in);
    for (int step = 1; step < size; step++) {
        int from = (rank + size - step) % size;
        out[LENGTH - 1] = rank;
        MPI_Sendrecv(out, LENGTH, MPI_INT, (rank + step) % size, 0, in, LENGTH, MPI_INT, from, 0,
                     comm, MPI_STATUS_IGNORE);
        CHECK_EQUAL(in[LENGTH - 1], from);
    }
    for (int round = 0; round < 8; round++) { /* enough for a host's ranks to open a board */
        int value = rank == round % size ? round : -1, sum = 0;
        MPI_Bcast(&value, 1, MPI_INT, round % size, comm);
        CHECK_EQUAL(value, round);
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
        CHECK_EQUAL(sum, size * (size - 1) / 2);
    }
    free(out);
    free(in);
}

static inline void spanning_check_window(MPI_Comm comm, int size) {
    MPI_Win window;
    int *counter = NULL;
    MPI_Win_allocate(sizeof *counter, sizeof *counter, MPI_INFO_NULL, comm, &counter, &window);
    *counter = 0;
    MPI_Win_fence(0, window);
    for (int target = 0; target < size; target++)
        MPI_Accumulate(&size, 1, MPI_INT, target, 0, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(0, window);
    CHECK_EQUAL(*counter, size * size);
    MPI_Barrier(comm);
    int value = 0; /* ranks of rank 0's job and of the other take turns at its counter */
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Get(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_flush(0, window);
    value--;
    MPI_Put(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_unlock(0, window);
    MPI_Barrier(comm);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
    MPI_Get(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_unlock(0, window);
    CHECK_EQUAL(value, size * size - size);
    MPI_Win_free(&window);
}

/* The ranks' values alternate in the file, so aggregators write them. */
static inline void spanning_check_aggregation(MPI_File file, int rank, int size) {
    enum { COUNT = 100 };
    int values[COUNT];
    MPI_Datatype spaced;
    for (int i = 0; i < COUNT; i++)
        values[i] = i * size + rank;
    MPI_Type_create_resized(MPI_INT, 0, size * (MPI_Aint)sizeof rank, &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_set_view(file, rank * (MPI_Offset)sizeof rank, MPI_INT, spaced, "native",
                      MPI_INFO_NULL);
    MPI_Type_free(&spaced);
    MPI_File_write_all(file, values, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_read_at_all(file, (MPI_Offset)rank * COUNT, values, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    for (int i = 0; i < COUNT; i++)
        CHECK_EQUAL(values[i], rank * COUNT + i);
}

static inline void spanning_check_file(MPI_Comm comm, int rank, int size) {
    MPI_File file;
    MPI_Offset end = 0;
    int next = -1;
    CHECK_ERROR(MPI_File_open(comm, "spanning",
                              MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                              MPI_INFO_NULL, &file),
                MPI_SUCCESS);
    MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
    MPI_File_get_position_shared(file, &end);
    CHECK_EQUAL(end, size * sizeof rank);
    MPI_File_read_at_all(file, (rank + 1) % size * (MPI_Offset)sizeof rank, &next, 1, MPI_INT,
                         MPI_STATUS_IGNORE);
    CHECK_EQUAL(next, (rank + 1) % size);
    spanning_check_aggregation(file, rank, size);
    MPI_File_close(&file);
}

/* Its even and odd ranks connect again, from groups. */
static inline void spanning_check_groups(MPI_Comm comm, int rank, int size) {
    MPI_Group all, halves[2];
    MPI_Comm between, merged;
    int own = rank % 2, remote_size = 0, merged_size = 0, sum = 0;
    MPI_Comm_group(comm, &all);
    for (int half = 0; half < 2; half++)
        MPI_Group_range_incl(all, 1, (int[][3]){{half, size - 1, 2}}, &halves[half]);
    MPI_Intercomm_create_from_groups(halves[own], 0, halves[!own], 0, "halves", MPI_INFO_NULL,
                                     MPI_ERRORS_ARE_FATAL, &between);
    MPI_Comm_remote_size(between, &remote_size);
    CHECK_EQUAL(remote_size, (size + own) / 2);
    MPI_Intercomm_merge(between, 0, &merged); /* a tie, which both sides must break alike */
    MPI_Comm_rank(merged, &own);
    MPI_Comm_size(merged, &merged_size);
    MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, merged);
    CHECK(merged_size == size && sum == size * (size - 1) / 2);
    MPI_Comm_free(&merged);
    MPI_Comm_free(&between);
    MPI_Group_free(&halves[0]);
    MPI_Group_free(&halves[1]);
    MPI_Group_free(&all);
}

/* Merges an intercommunicator, and checks the result. */
static inline void spanning_check(MPI_Comm between, int high) {
    MPI_Comm comm;
    int rank, size, local_rank, remote_size;
    MPI_Comm_rank(between, &local_rank);
    MPI_Comm_remote_size(between, &remote_size);
    MPI_Intercomm_merge(between, high, &comm);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    CHECK_EQUAL(rank, local_rank + (high ? remote_size : 0));
    spanning_check_messages(comm, rank, size);
    spanning_check_window(comm, size);
    spanning_check_file(comm, rank, size);
    spanning_check_groups(comm, rank, size);
    MPI_Comm_free(&comm);
}
