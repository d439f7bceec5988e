/* Files are written from device memory and read into it, in every representation. */
#include "words.h"

enum { COUNT = 150000 };

enum way { ALONE, TOGETHER, NONBLOCKING, WAYS };

/* These would fault on device memory. They are only given contiguous data. */
static int store(void *data, MPI_Datatype type, int count, void *stored, MPI_Offset position,
                 void *state) {
    (void)type, (void)state;
    for (int i = 0; i < count; i++)
        ((int *)stored)[i] = ~((int *)data)[position + i];
    return MPI_SUCCESS;
}

static int load(void *data, MPI_Datatype type, int count, void *stored, MPI_Offset position,
                void *state) {
    return store(stored, type, count, (int *)data + position, 0, state);
}

static int measure(MPI_Datatype type, MPI_Aint *extent, void *state) {
    (void)type, (void)state;
    *extent = sizeof(int);
    return MPI_SUCCESS;
}

static void access_file(MPI_File file, enum way way, bool writes, void *data, MPI_Datatype type) {
    MPI_Request request;
    MPI_Status status;
    int count = 0;
    if (way == ALONE && writes)
        MPI_File_write_at(file, 0, data, 1, type, &status);
    else if (way == ALONE)
        MPI_File_read_at(file, 0, data, 1, type, &status);
    else if (way == TOGETHER && writes)
        MPI_File_write_at_all(file, 0, data, 1, type, &status);
    else if (way == TOGETHER)
        MPI_File_read_at_all(file, 0, data, 1, type, &status);
    else if (writes)
        MPI_File_iwrite_at(file, 0, data, 1, type, &request);
    else
        MPI_File_iread_at(file, 0, data, 1, type, &request);
    if (way == NONBLOCKING)
        MPI_Wait(&request, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    CHECK_EQUAL(count, COUNT);
}

/* The ranks' blocks interleave in the file. Reading into the host shows that the file is right. */
static void round_trip(const char *representation, enum way way, long stride) {
    enum { RUN = 250 };
    check_case("%s, way %d, stride %ld", representation, way, stride);
    MPI_Datatype type, view;
    MPI_Type_vector(COUNT, 1, (int)stride, MPI_INT, &type);
    MPI_Type_vector(COUNT / RUN, RUN, RUN * world_size, MPI_INT, &view);
    MPI_Type_commit(&type);
    MPI_Type_commit(&view);
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, (MPI_Offset)sizeof(int) * RUN * world_rank, MPI_INT, view,
                      representation, MPI_INFO_NULL);
    struct words out = words_make(ON_DEVICE, stride * COUNT, world_rank);
    access_file(file, way, true, out.memory, type);
    for (enum memory_kind kind = ON_HOST; kind <= ON_DEVICE; kind++) {
        struct words in = words_make(kind, stride * COUNT, UNTOUCHED_WORD);
        access_file(file, way, false, in.memory, type);
        for (long i = 0; i < COUNT; i++)
            in.model[i * stride] = out.model[i * stride];
        words_end(&in);
    }
    words_end(&out);
    MPI_File_close(&file);
    MPI_Type_free(&type);
    MPI_Type_free(&view);
}

int main(void) {
    check_start();
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_Register_datarep("inverted", load, store, measure, NULL);
    for (enum way way = 0; way < WAYS; way++) {
        round_trip("native", way, 1);
        round_trip("native", way, 2);
        round_trip("external32", way, 1 + way % 2);
        round_trip("inverted", way, 1);
    }
    CHECK(gpu_double_count("double_operations") < 1000);
    return check_finish();
}
