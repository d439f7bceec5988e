/* File kernels. The ranks' pieces interleave, and the size is that of one piece. The file stays in
 * the page cache, so the figures show what a library adds to the file system's own work. */
#include <mpi.h>
#include <stdio.h>

#include "kernels.h"

enum { BYTES_PER_RANK = 2 << 20, MOST_PIECES = 1 << 15 };

static MPI_File file = MPI_FILE_NULL;
static char name[4096];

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

static void write_all(const struct trial *trial, long step) {
    payload_write(trial->out, bytes(trial), (double)(step + trial->rank));
    must(MPI_File_write_at_all(file, 0, trial->out, bytes(trial), MPI_BYTE, MPI_STATUS_IGNORE));
}

static void check_read(const struct trial *trial,
                       int (*read)(MPI_File, MPI_Offset, void *, int, MPI_Datatype, MPI_Status *)) {
    payload_write(trial->in, bytes(trial), -1);
    must(read(file, 0, trial->in, bytes(trial), MPI_BYTE, MPI_STATUS_IGNORE));
    payload_check(trial->in, bytes(trial), trial->rank);
}

static void read_all(const struct trial *trial, long step) {
    (void)step;
    check_read(trial, MPI_File_read_at_all);
}

static void prepare_interleaved(struct trial *trial) {
    trial_reserve(trial, bytes(trial), bytes(trial));
    if (file == MPI_FILE_NULL)
        open_file();
    int piece = (int)trial->size;
    MPI_Datatype view;
    MPI_Type_vector(bytes(trial) / piece, piece, piece * trial->ranks, MPI_BYTE, &view);
    MPI_Type_commit(&view);
    must(MPI_File_set_view(file, (MPI_Offset)piece * trial->rank, MPI_BYTE, view, "native",
                           MPI_INFO_NULL));
    MPI_Type_free(&view);
    write_all(trial, 0);
    MPI_Barrier(MPI_COMM_WORLD);
    read_all(trial, 0);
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
    {"file_write", prepare_interleaved, write_all},
    {"file_read", prepare_interleaved, read_all},
    {"file_open", prepare_closed, open_and_close},
    {NULL, NULL, NULL},
};
