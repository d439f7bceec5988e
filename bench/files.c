/* File kernels. The ranks' pieces interleave, and the size is that of one piece. The file stays in
 * the page cache, so the figures show what a library adds to the file system's own work.
 * Calls are collective and blocking, unless an option says "independent" or "nonblocking". */
#include <mpi.h>
#include <stdio.h>

#include "kernels.h"

enum { BYTES_PER_RANK = 2 << 20, MOST_PIECES = 1 << 15 };

static MPI_File file = MPI_FILE_NULL;
static char name[4096];
static enum { COLLECTIVE, INDEPENDENT, NONBLOCKING } form;

static void must(int code) {
    if (code != MPI_SUCCESS)
        fail("a call on a file failed");
}

static int bytes(const struct trial *trial) {
    size_t pieces = BYTES_PER_RANK / trial->size;
    return (int)((pieces < MOST_PIECES ? pieces : MOST_PIECES) * trial->size);
}

void files_close(void) {
    if (file != MPI_FILE_NULL)
        must(MPI_File_close(&file));
}

static void open_file(void) {
    must(
        MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_RDWR | MPI_MODE_CREATE, MPI_INFO_NULL, &file));
}

void files_use_folder(const char *folder) {
    snprintf(name, sizeof name, "%s/data", folder);
}

/* The verb is read or write. */
#define ACCESS(verb, buffer, count)                                                                \
    do {                                                                                           \
        MPI_Request request = MPI_REQUEST_NULL;                                                    \
        if (form == COLLECTIVE)                                                                    \
            must(MPI_File_##verb##_at_all(file, 0, buffer, count, MPI_BYTE, MPI_STATUS_IGNORE));   \
        else if (form == INDEPENDENT)                                                              \
            must(MPI_File_##verb##_at(file, 0, buffer, count, MPI_BYTE, MPI_STATUS_IGNORE));       \
        else                                                                                       \
            must(MPI_File_i##verb##_at_all(file, 0, buffer, count, MPI_BYTE, &request));           \
        must(MPI_Wait(&request, MPI_STATUS_IGNORE));                                               \
    } while (0)

static void write_pieces(const struct trial *trial, long step) {
    payload_write(trial->out, bytes(trial), (double)(step + trial->rank));
    ACCESS(write, trial->out, bytes(trial));
}

static void check_pieces(const struct trial *trial, long written_in_step) {
    payload_write(trial->in, bytes(trial), -1);
    ACCESS(read, trial->in, bytes(trial));
    payload_check(trial->in, bytes(trial), (double)(written_in_step + trial->rank));
}

static void read_pieces(const struct trial *trial, long step) {
    (void)step;
    check_pieces(trial, 0);
}

static void prepare_open(struct trial *trial) {
    if (trial->size == 0 || trial->size > BYTES_PER_RANK)
        fail("a piece of a file must have from 1 byte to 2 MiB");
    form = trial_has(trial, "independent")   ? INDEPENDENT
           : trial_has(trial, "nonblocking") ? NONBLOCKING
                                             : COLLECTIVE;
    trial_reserve(trial, bytes(trial), bytes(trial));
    if (file == MPI_FILE_NULL)
        open_file();
}

static void prepare_interleaved(struct trial *trial) {
    prepare_open(trial);
    int piece = (int)trial->size;
    MPI_Datatype view;
    MPI_Type_vector(bytes(trial) / piece, piece, piece * trial->ranks, MPI_BYTE, &view);
    MPI_Type_commit(&view);
    must(MPI_File_set_view(file, (MPI_Offset)piece * trial->rank, MPI_BYTE, view, "native",
                           MPI_INFO_NULL));
    MPI_Type_free(&view);
    write_pieces(trial, 0);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void prepare_ordered(struct trial *trial) {
    prepare_open(trial);
    must(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
}

/* One piece from each rank, through the shared file pointer. */
static void write_ordered(const struct trial *trial, long step) {
    payload_write(trial->out, trial->size, (double)(step + trial->rank));
    must(MPI_File_write_ordered(file, trial->out, (int)trial->size, MPI_BYTE, MPI_STATUS_IGNORE));
}

static void check_ordered(const struct trial *trial, long last_step) {
    MPI_Offset start = ((last_step - 1) * trial->ranks + trial->rank) * (MPI_Offset)trial->size;
    must(MPI_File_read_at(file, start, trial->in, (int)trial->size, MPI_BYTE, MPI_STATUS_IGNORE));
    payload_check(trial->in, trial->size, (double)(last_step + trial->rank));
}

static void prepare_closed(struct trial *trial) {
    (void)trial;
    files_close();
}

static void open_and_close(const struct trial *trial, long step) {
    (void)trial;
    (void)step;
    open_file();
    files_close();
}

const struct kernel file_kernels[] = {
    {"file_write", prepare_interleaved, write_pieces, check_pieces},
    {"file_read", prepare_interleaved, read_pieces, NULL},
    {"file_ordered", prepare_ordered, write_ordered, check_ordered},
    {"file_open", prepare_closed, open_and_close, NULL},
    {0},
};
