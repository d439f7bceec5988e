/* storage.h - an act that writes a file in one way, looks at it past MPI, and reads it back in
 * another way, each member through the view of a neighbour. The file is dealt out in blocks. */
#pragma once

#include <fcntl.h>

#include "act.h"

/* IN_ORDER needs one block for each member. */
enum filing { ALONE, TOGETHER, STARTED_ALONE, STARTED_TOGETHER, SPLIT, IN_ORDER };

struct storage {
    struct trial *trial;
    char name[40];
    int block, blocks; /* a block's units; the blocks of each member */
};

static inline MPI_File open_storage(const struct storage *storage, int mode) {
    static const char *const choices[] = {"enable", "disable", "automatic"};
    static const char *const windows[] = {"4096", "65536", "1048576"};
    struct dice *dice = &storage->trial->shared;
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "romio_cb_write", choices[roll(dice, COUNT_OF(choices))]);
    MPI_Info_set(hints, "romio_cb_read", choices[roll(dice, COUNT_OF(choices))]);
    MPI_Info_set(hints, "cb_buffer_size", windows[roll(dice, COUNT_OF(windows))]);
    MPI_File file;
    CHECK_ERROR(MPI_File_open(storage->trial->team->comm, storage->name, mode, hints, &file),
                MPI_SUCCESS);
    MPI_Info_free(&hints);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    if (!roll(dice, 8))
        MPI_File_set_atomicity(file, true);
    return file;
}

static inline void view_blocks_of(const struct storage *storage, MPI_File file, int member) {
    int block = (int)(storage->block * storage->trial->unit.size);
    MPI_Datatype view;
    MPI_Type_create_subarray(1, (int[]){block * storage->trial->team->size}, &block,
                             (int[]){block * member}, MPI_ORDER_C, MPI_BYTE, &view);
    MPI_Type_commit(&view);
    MPI_File_set_view(file, 0, MPI_BYTE, view, "native", MPI_INFO_NULL);
    MPI_Type_free(&view);
}

static inline void transfer(enum filing way, bool writes, MPI_File file, struct side *data,
                            MPI_Status *status) {
    MPI_Request request = MPI_REQUEST_NULL;
#define FILING(start, end, ...)                                                                    \
    (writes ? MPI_File_##start##write##end(file, __VA_ARGS__)                                      \
            : MPI_File_##start##read##end(file, __VA_ARGS__))
    if (way == ALONE)
        FILING(, , WHOLE(data), status);
    else if (way == TOGETHER)
        FILING(, _at_all, 0, WHOLE(data), status);
    else if (way == STARTED_ALONE)
        FILING(i, _at, 0, WHOLE(data), &request);
    else if (way == STARTED_TOGETHER)
        FILING(i, _all, WHOLE(data), &request);
    else if (way == SPLIT)
        FILING(, _all_begin, WHOLE(data));
    else
        FILING(, _ordered, WHOLE(data), status);
    meanwhile();
    if (way == SPLIT)
        FILING(, _all_end, data->buffer, status);
    else if (way == STARTED_ALONE || way == STARTED_TOGETHER)
        MPI_Wait(&request, status);
#undef FILING
    tallies[FILE_CALLS]++;
}

static inline void visit_storage(const struct storage *storage, bool writes) {
    struct trial *trial = storage->trial;
    enum filing way = roll(&trial->shared, IN_ORDER + (storage->blocks == 1));
    int member = (trial->team->rank + (!writes && way != IN_ORDER)) % trial->team->size;
    MPI_File file = open_storage(storage, writes ? MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_EXCL
                                                 : MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE);
    if (way != IN_ORDER)
        view_blocks_of(storage, file, member);
    struct side data;
    side_of_units(&data, &trial->own, &trial->unit, storage->block * storage->blocks);
    side_expect(&data, 0, mix(trial->seed, member));
    if (writes)
        side_load(&data);
    MPI_Status status;
    transfer(way, writes, file, &data, &status);
    CHECK_EQUAL(units_in(&status, trial), storage->block * storage->blocks);
    side_retire(&data);
    MPI_File_close(&file);
}

static inline void check_storage(const struct storage *storage) {
    const struct trial *trial = storage->trial;
    long block = storage->block * trial->unit.size,
         size = block * storage->blocks * trial->team->size;
    unsigned char *bytes = check_allocate(size + 1, 1), *next = bytes;
    int fd = open(storage->name, O_RDONLY);
    CHECK(fd >= 0);
    CHECK_EQUAL(read(fd, bytes, size + 1), size);
    close(fd);
    for (long start = 0; start < block * storage->blocks; start += block)
        for (int member = 0; member < trial->team->size; member++)
            for (long byte = start; byte < start + block; byte++)
                CHECK_EQUAL(*next++, content(mix(trial->seed, member), byte));
    free(bytes);
}

static inline void act_file(struct trial *trial) {
    static atomic_int files;
    struct storage storage = {trial,
                              .blocks = 1 + roll(&trial->shared, 1 << roll(&trial->shared, 8))};
    storage.block = 1 + trial->bundles * MOST_BLOCKS / storage.blocks;
    snprintf(storage.name, sizeof storage.name, "stress-%d-%d.bin", getpid(), files++);
    MPI_Bcast(storage.name, sizeof storage.name, MPI_CHAR, 0, trial->team->comm);
    visit_storage(&storage, true);
    MPI_Barrier(trial->team->comm);
    if (trial->team->rank == 0)
        check_storage(&storage);
    visit_storage(&storage, false);
}
