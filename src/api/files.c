#include "api/files.h"

#include "api/raise.h"

/* By the bits of enum file_mode. */
static const int modes[] = {MPI_MODE_RDONLY,      MPI_MODE_WRONLY,     MPI_MODE_RDWR,
                            MPI_MODE_CREATE,      MPI_MODE_EXCL,       MPI_MODE_DELETE_ON_CLOSE,
                            MPI_MODE_UNIQUE_OPEN, MPI_MODE_SEQUENTIAL, MPI_MODE_APPEND};

uint64_t handle_of_file(const struct file *file) {
    return file ? handle_of(HANDLE_FILE, file) : HANDLE_BITS(MPI_FILE_NULL);
}

enum error take_access_mode(const char *name, int value, unsigned *mode) {
    int unknown = value;
    *mode = 0;
    for (unsigned bit = 0; bit < COUNT_OF(modes); bit++) {
        *mode |= value & modes[bit] ? 1U << bit : 0;
        unknown &= ~modes[bit];
    }
    if (!unknown)
        return ERROR_NONE;
    return error_set(ERROR_AMODE, "combine only the MPI_MODE_ constants of files",
                     "%s is %#x, in which %#x is no mode", name, value, unknown);
}

void give_access_mode(int *result, unsigned mode) {
    *result = 0;
    for (unsigned bit = 0; bit < COUNT_OF(modes); bit++)
        *result |= mode >> bit & 1 ? modes[bit] : 0;
}

enum error take_whence(const char *name, int value, enum whence *whence) {
    static const int values[] = {
        [FROM_START] = MPI_SEEK_SET, [FROM_POINTER] = MPI_SEEK_CUR, [FROM_END] = MPI_SEEK_END};
    int position = 0;
    enum error error = take_constant(name, value, values, COUNT_OF(values),
                                     "MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END", &position);
    *whence = position;
    return error;
}

enum error close_file(MPI_File *handle, struct file *file) {
    enum error error = file_close(file);
    if (error)
        raise_blame(file->context); /* keeps the file until its handler has run */
    file_release(file);
    *handle = MPI_FILE_NULL;
    return error;
}

static MPI_Datatype handle_of_datatype(const struct datatype *type) {
    return HANDLE_AS(MPI_Datatype, handle_of(HANDLE_DATATYPE, type));
}

static bool convert(user_function function, void *address, struct datatype *type, int64_t count,
                    void *stored, void *state) {
    return count <= INT_MAX &&
           ((MPI_Datarep_conversion_function *)function)(
               address, handle_of_datatype(type), (int)count, stored, 0, state) == MPI_SUCCESS;
}

static bool convert_large(user_function function, void *address, struct datatype *type,
                          int64_t count, void *stored, void *state) {
    return ((MPI_Datarep_conversion_function_c *)function)(address, handle_of_datatype(type), count,
                                                           stored, 0, state) == MPI_SUCCESS;
}

static bool measure(user_function function, struct datatype *type, int64_t *extent, void *state) {
    MPI_Aint measured = 0;
    int code =
        ((MPI_Datarep_extent_function *)function)(handle_of_datatype(type), &measured, state);
    *extent = measured;
    return code == MPI_SUCCESS;
}

enum error register_representation(const char *name, user_function read, user_function write,
                                   MPI_Datarep_extent_function *extent, void *state, bool large) {
    struct converter converter = {.read = read,
                                  .write = write,
                                  .extent = (user_function)extent,
                                  .state = state,
                                  .call_conversion = large ? convert_large : convert,
                                  .call_extent = measure};
    return representation_register(name, &converter, MPI_MAX_DATAREP_STRING);
}
