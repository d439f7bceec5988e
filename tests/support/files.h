/* files.h - what the tests of MPI-IO share. They work in their current folder. */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"

#define OK(call) CHECK_ERROR(call, MPI_SUCCESS)

static const char scratch_name[] = "scratch.bin";

/* Collective: a new, empty file that goes when it is closed. Keys and values end with NULL. */
static inline MPI_File open_scratch(const char *const *hints) {
    MPI_Info info;
    MPI_Info_create(&info);
    for (; hints && *hints; hints += 2)
        MPI_Info_set(info, hints[0], hints[1]);
    MPI_File file;
    OK(MPI_File_open(MPI_COMM_WORLD, scratch_name,
                     MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE,
                     info, &file));
    MPI_Info_free(&info);
    return file;
}

/* Collective: reads the scratch file past MPI, once all ranks have come, and returns its size. */
static inline long peek(void *bytes, long room) {
    MPI_Barrier(MPI_COMM_WORLD);
    int fd = open(scratch_name, O_RDONLY);
    struct stat facts;
    CHECK(fd >= 0 && fstat(fd, &facts) == 0);
    CHECK_EQUAL(pread(fd, bytes, room, 0), facts.st_size < room ? facts.st_size : room);
    close(fd);
    MPI_Barrier(MPI_COMM_WORLD);
    return facts.st_size;
}

static inline int count_of(const MPI_Status *status, MPI_Datatype type) {
    int count = -1;
    MPI_Get_count(status, type, &count);
    return count;
}

/* Collective: deals the file out to the ranks, so many elements at a time. */
static inline void interleave(MPI_File file, int block, MPI_Datatype element, const char *datarep) {
    MPI_Datatype filetype;
    MPI_Type_create_subarray(1, (int[]){block * world_size}, &block, (int[]){block * world_rank},
                             MPI_ORDER_C, element, &filetype);
    MPI_Type_commit(&filetype);
    OK(MPI_File_set_view(file, 0, element, filetype, datarep, MPI_INFO_NULL));
    MPI_Type_free(&filetype);
}

/* Waits outside MPI until another rank has raised a flag of this name. */
static inline void await_flag(const char *name) {
    while (access(name, F_OK) != 0)
        usleep(500);
}

static inline void raise_flag(const char *name) {
    CHECK(close(creat(name, 0600)) == 0);
}
