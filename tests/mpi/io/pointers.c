/* Shared pointers, atomic mode, and calls that must not wait for other ranks.
 * Ranks: 1 3 */
#include <dirent.h>

#include "files.h"

enum { RECORDS = 50, MOST_RANKS = 8 };

static MPI_Offset shared_position(MPI_File file) {
    MPI_Offset position = -1;
    OK(MPI_File_get_position_shared(file, &position));
    return position;
}

static int count_files(void) {
    DIR *folder = opendir(".");
    int count = -2;
    CHECK(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void every_record_lands_once(void) {
    int before = count_files(), found[RECORDS * MOST_RANKS], next[MOST_RANKS] = {0};
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File file = open_scratch(NULL);
    OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    for (int i = 0; i < RECORDS; i++) {
        int record = world_rank * RECORDS + i;
        MPI_Request request;
        if (i % 2)
            OK(MPI_File_write_shared(file, &record, 1, MPI_INT, MPI_STATUS_IGNORE));
        else
            OK(MPI_File_iwrite_shared(file, &record, 1, MPI_INT, &request) ||
               MPI_Wait(&request, MPI_STATUS_IGNORE));
    }
    CHECK_EQUAL(peek(found, sizeof found), RECORDS * world_size * sizeof(int));
    CHECK_EQUAL(count_files(), before + 1);
    for (int i = 0; i < RECORDS * world_size; i++)
        CHECK_EQUAL(found[i] % RECORDS, next[found[i] / RECORDS]++);
    CHECK_EQUAL(shared_position(file), RECORDS * world_size);
    OK(MPI_File_seek_shared(file, -2, MPI_SEEK_CUR));
    CHECK_EQUAL(shared_position(file), RECORDS * world_size - 2);
    OK(MPI_File_seek_shared(file, -1, MPI_SEEK_END));
    CHECK_EQUAL(shared_position(file), RECORDS * world_size - 1);
    CHECK_ERROR(MPI_File_seek_shared(file, -1, MPI_SEEK_SET), MPI_ERR_ARG);
    OK(MPI_File_close(&file));
}

static void ordered_follows_the_ranks(void) {
    MPI_File file = open_scratch(NULL);
    char data[MOST_RANKS], found[64];
    MPI_Status status;
    memset(data, 'a' + world_rank, sizeof data);
    OK(MPI_File_write_ordered(file, data, world_rank, MPI_CHAR, &status));
    OK(MPI_File_write_ordered_begin(file, data, 1, MPI_CHAR) ||
       MPI_File_write_ordered_end(file, data, &status));
    found[peek(found, sizeof found)] = '\0';
    CHECK_TEXT(found, world_size == 1 ? "a" : "bccabc");
    OK(MPI_File_seek_shared(file, -world_size, MPI_SEEK_END));
    OK(MPI_File_read_ordered(file, found, 1, MPI_CHAR, &status));
    CHECK_EQUAL(found[0], data[0]);
    OK(MPI_File_close(&file));
}

static void append_and_sequential(void) {
    MPI_File file = open_scratch(NULL), log;
    OK(MPI_File_write_ordered(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE) || MPI_File_sync(file));
    OK(MPI_File_open(MPI_COMM_WORLD, scratch_name,
                     MPI_MODE_WRONLY | MPI_MODE_APPEND | MPI_MODE_SEQUENTIAL, MPI_INFO_NULL, &log));
    CHECK_EQUAL(shared_position(log), world_size);
    CHECK_ERROR(MPI_File_write(log, "y", 1, MPI_CHAR, MPI_STATUS_IGNORE),
                MPI_ERR_UNSUPPORTED_OPERATION);
    OK(MPI_File_set_view(log, MPI_DISPLACEMENT_CURRENT, MPI_CHAR, MPI_CHAR, "native",
                         MPI_INFO_NULL));
    OK(MPI_File_write_ordered(log, "y", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    char found[64];
    found[peek(found, sizeof found)] = '\0';
    CHECK_TEXT(found, world_size == 1 ? "xy" : "xxxyyy");
    OK(MPI_File_close(&log) || MPI_File_close(&file));
}

/* The other ranks stay outside MPI until the last has come through. */
static void nobody_is_waited_for(void) {
    MPI_File file = open_scratch(NULL);
    interleave(file, 1, MPI_INT, "native");
    MPI_Request requests[2];
    int data[4] = {1, 2, 3, 4}, last = world_rank == world_size - 1;
    if (!last)
        await_flag("through");
    else
        OK(MPI_File_write_shared(file, data, 1, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_iwrite_at_all(file, 1, data, 2, MPI_INT, &requests[0]));
    OK(MPI_File_iwrite_at(file, 3, data + 2, 2, MPI_INT, &requests[1]));
    OK(MPI_Wait(&requests[1], MPI_STATUS_IGNORE));
    if (last)
        raise_flag("through");
    int found[4];
    OK(MPI_File_read_at_all(file, 1, found, 4, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_Wait(&requests[0], MPI_STATUS_IGNORE));
    CHECK(memcmp(found, data, sizeof data) == 0);
    OK(MPI_File_close(&file));
}

static void atomic_writes_never_mix(void) {
    enum { PIECES = 100 };
    MPI_File file = open_scratch(NULL);
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, 8, &spaced);
    MPI_Type_commit(&spaced);
    OK(MPI_File_set_view(file, 0, MPI_INT, spaced, "native", MPI_INFO_NULL));
    int atomic = 0, data[PIECES];
    OK(MPI_File_set_atomicity(file, 1) || MPI_File_get_atomicity(file, &atomic));
    CHECK(atomic);
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < PIECES; i++)
            data[i] = round * world_size + world_rank;
        OK(MPI_File_write_at(file, 0, data, PIECES, MPI_INT, MPI_STATUS_IGNORE));
        OK(MPI_File_read_at(file, 0, data, PIECES, MPI_INT, MPI_STATUS_IGNORE));
        for (int i = 1; i < PIECES; i++)
            CHECK_EQUAL(data[i], data[0]);
    }
    MPI_Type_free(&spaced);
    OK(MPI_File_close(&file));
}

int main(void) {
    check_start();
    every_record_lands_once();
    ordered_follows_the_ranks();
    append_and_sequential();
    nobody_is_waited_for();
    atomic_writes_never_mix();
    return check_finish();
}
