/* Opening, sizes and hints, and the class and place of each failure.
 * Ranks: 1 3 */
#include <signal.h>
#include <sys/resource.h>

#include "files.h"
#include "refuse.h"

static int open_as(const char *name, int mode, MPI_File *file) {
    return MPI_File_open(MPI_COMM_WORLD, name, mode, MPI_INFO_NULL, file);
}

static void check_says(int code, const char *words) {
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    MPI_Error_string(code, text, &length);
    CHECK(strstr(text, words));
}

static void opening(void) {
    MPI_File file;
    check_says(open_as("absent", MPI_MODE_RDONLY, &file), "open absent: No such file");
    CHECK(file == MPI_FILE_NULL);
    CHECK_ERROR(open_as("absent/f", MPI_MODE_RDWR | MPI_MODE_CREATE, &file), MPI_ERR_NO_SUCH_FILE);
    CHECK_ERROR(open_as(".", MPI_MODE_RDONLY, &file), MPI_ERR_BAD_FILE);
    CHECK_ERROR(open_as("f", MPI_MODE_RDONLY | MPI_MODE_CREATE, &file), MPI_ERR_AMODE);
    CHECK_ERROR(open_as("f", MPI_MODE_RDWR | MPI_MODE_WRONLY, &file), MPI_ERR_AMODE);
    CHECK_ERROR(MPI_File_delete("absent", MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);
    OK(open_as("ufs:at 12:00", MPI_MODE_WRONLY | MPI_MODE_CREATE, &file));
    CHECK_ERROR(MPI_File_read(file, &(char){0}, 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_ACCESS);
    MPI_File stale = file;
    OK(MPI_File_close(&file));
    CHECK_ERROR(MPI_File_sync(stale), MPI_ERR_FILE);
    CHECK_ERROR(open_as("at 12:00", MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL, &file),
                MPI_ERR_FILE_EXISTS);
    if (world_size > 1)
        CHECK_ERROR(open_as("at 12:00", world_rank ? MPI_MODE_RDONLY : MPI_MODE_RDWR, &file),
                    MPI_ERR_NOT_SAME);
    int mode = MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE, found = 0;
    OK(open_as("at 12:00", mode, &file) || MPI_File_get_amode(file, &found));
    CHECK_EQUAL(found, mode);
    CHECK_ERROR(MPI_File_write(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_READ_ONLY);
    int here = open(".", O_RDONLY);
    CHECK(chdir("/") == 0);
    OK(MPI_File_close(&file));
    CHECK(fchdir(here) == 0 && close(here) == 0 && access("at 12:00", F_OK) != 0);
}

/* No barrier stands between one rank's own work on the file and the others' call. */
static void opening_waits_for_stragglers(void) {
    MPI_File file;
    for (int round = 0; round < 20; round++) {
        if (world_rank == world_size - 1) {
            usleep(200);
            raise_flag("late");
        }
        OK(open_as("late", MPI_MODE_RDONLY, &file) || MPI_File_close(&file));
        if (world_rank == world_size - 1) {
            usleep(200);
            OK(MPI_File_delete("late", MPI_INFO_NULL));
        }
        OK(open_as("late",
                   MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE,
                   &file) ||
           MPI_File_close(&file));
    }
}

static void sizes_and_hints(void) {
    MPI_File file = open_scratch((const char *[]){"cb_buffer_size", "8192", "cb_nodes", "x", NULL});
    MPI_Offset size = 0;
    char found[32];
    OK(MPI_File_write_at_all(file, 0, "kept", 5, MPI_CHAR, MPI_STATUS_IGNORE));
    OK(MPI_File_preallocate(file, 10000) || MPI_File_preallocate(file, 10));
    CHECK_EQUAL(peek(found, sizeof found), 10000);
    CHECK_TEXT(found, "kept");
    OK(MPI_File_set_size(file, 3) || MPI_File_get_size(file, &size));
    CHECK_EQUAL(size, 3);
    CHECK_ERROR(MPI_File_set_size(file, -1), MPI_ERR_ARG);
    CHECK_ERROR(MPI_File_set_size(file, world_rank + 3), world_size > 1 ? MPI_ERR_NOT_SAME : 0);
    CHECK_ERROR(MPI_File_read_at(file, -1, found, 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_ARG);
    CHECK_ERROR(MPI_File_read_all_end(file, found, MPI_STATUS_IGNORE), MPI_ERR_IO);
    CHECK_ERROR(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, world_rank ? "native" : "martian",
                                  MPI_INFO_NULL),
                MPI_ERR_UNSUPPORTED_DATAREP);
    MPI_Info info;
    int has = 0;
    OK(MPI_File_get_info(file, &info));
    MPI_Info_get_string(info, "cb_buffer_size", &(int){sizeof found}, found, &has);
    CHECK_TEXT(found, "8192");
    MPI_Info_free(&info);
    OK(MPI_File_close(&file));
}

static MPI_File blamed;
static int raised;

static void note_error(MPI_File *file, int *code, ...) {
    blamed = *file;
    raised = check_class_of(*code);
}

static void full_disk(void) {
    enum { LARGE = 1 << 17 };
    static char data[LARGE];
    MPI_Errhandler handler;
    MPI_File file;
    MPI_Status status;
    MPI_Request request;
    MPI_File_create_errhandler(note_error, &handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, handler);
    MPI_Errhandler_free(&handler);
    CHECK(open_as("absent", MPI_MODE_RDONLY, &file) && blamed == MPI_FILE_NULL && raised);
    OK(open_as("/dev/full", MPI_MODE_WRONLY, &file));
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    OK(MPI_File_iwrite(file, data, LARGE, MPI_CHAR, &request));
    check_says(MPI_Wait(&request, &status), "write /dev/full: No space left");
    CHECK(blamed == file && raised == MPI_ERR_NO_SPACE);
    interleave(file, 1, MPI_INT, "native");
    CHECK_ERROR(MPI_File_write_all(file, data, world_rank == 1 ? 0 : 100, MPI_INT, &status),
                world_rank == 1 ? MPI_SUCCESS : MPI_ERR_NO_SPACE);
    CHECK_EQUAL(count_of(&status, MPI_INT), 0);
    OK(MPI_File_close(&file));
}

/* Only the last rank's last element is past the limit, whichever rank writes it. */
static void short_write(void) {
    enum { COUNT = 3000 };
    static int data[COUNT];
    MPI_File file = open_scratch((const char *[]){"cb_buffer_size", "4096", NULL});
    interleave(file, 1, MPI_INT, "native");
    struct rlimit before;
    CHECK(getrlimit(RLIMIT_FSIZE, &before) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    setrlimit(RLIMIT_FSIZE,
              &(struct rlimit){(COUNT * world_size - 1) * sizeof(int), before.rlim_max});
    MPI_Status status;
    int last = world_rank == world_size - 1;
    int code = MPI_File_write_all(file, data, COUNT, MPI_INT, &status);
    setrlimit(RLIMIT_FSIZE, &before);
    CHECK_ERROR(code, last ? MPI_ERR_IO : MPI_SUCCESS);
    CHECK_EQUAL(count_of(&status, MPI_INT), COUNT - last);
    OK(MPI_File_close(&file));
}

/* As on NFS 3. The C library would then read the file's bytes in order to write them back. */
static void preallocating_without_fallocate(void) {
    enum { SIZE = 100000 };
    char found[8];
    MPI_File file;
    OK(open_as(scratch_name, MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE, &file));
    OK(MPI_File_write_at_all(file, 0, "kept", 5, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK(refuse_system_call(SYS_fallocate, EOPNOTSUPP));
    OK(MPI_File_preallocate(file, 3));
    OK(MPI_File_preallocate(file, SIZE));
    CHECK_EQUAL(peek(found, sizeof found), SIZE);
    CHECK_TEXT(found, "kept");
    OK(MPI_File_close(&file));
}

int main(void) {
    check_start();
    opening();
    opening_waits_for_stragglers();
    sizes_and_hints();
    full_disk();
    short_write();
    preallocating_without_fallocate();
    return check_finish();
}
