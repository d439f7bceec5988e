/* files.h - the arguments of MPI-IO, with arguments.h's conventions. */
#pragma once

#include "api/arguments.h"
#include "io/access.h"
#include "type/device.h"

HANDLE_FUNCTIONS(file, HANDLE_FILE, MPI_File, MPI_FILE_NULL, ERROR_FILE)

/* Lets the null handle pass, as NULL. */
static inline enum error take_optional_file(const char *name, MPI_File handle, struct file **file) {
    *file = NULL;
    return handle == MPI_FILE_NULL ? ERROR_NONE : take_file(name, handle, file);
}

/* file may be NULL. */
uint64_t handle_of_file(const struct file *file);

enum error take_access_mode(const char *name, int value, unsigned *mode);
void give_access_mode(int *result, unsigned mode);
enum error take_whence(const char *name, int value, enum whence *whence);

static inline enum error take_file_displacement(const char *name, MPI_Offset value,
                                                int64_t *displacement) {
    (void)name;
    *displacement = value == MPI_DISPLACEMENT_CURRENT ? DISPLACEMENT_CURRENT : value;
    return ERROR_NONE;
}

static inline enum error take_file_data(const char *name, const void *address,
                                        const char *count_name, int64_t count,
                                        const char *type_name, MPI_Datatype handle,
                                        struct elements *elements) {
    *elements = (struct elements){.address = (void *)address, .count = count};
    enum error error =
        take_data(name, address, count_name, count, type_name, handle, &elements->type);
    if (!error && count)
        elements->type = device_locate(address, elements->type);
    return error;
}

/* The handle becomes null, whatever the result. */
enum error close_file(MPI_File *handle, struct file *file);

/* large says that read and write have the _c type. */
enum error register_representation(const char *name, user_function read, user_function write,
                                   MPI_Datarep_extent_function *extent, void *state, bool large);
