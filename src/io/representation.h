/* representation.h - how values are stored in a file: as in memory, in external32, or as a
 * program's own functions say. */
#pragma once

#include "comm/callback.h"
#include "type/buffer.h"

struct representation;

/* The trampolines call the user's functions as their ABI expects, without the library lock, and
 * return whether those succeeded. count is in predefined items. */
struct converter {
    user_function read, write; /* NULL: the bytes are stored as they are */
    user_function extent;
    void *state;
    bool (*call_conversion)(user_function function, void *address, struct datatype *type,
                            int64_t count, void *stored, void *state);
    bool (*call_extent)(user_function function, struct datatype *type, int64_t *extent,
                        void *state);
};

struct representation {
    const char *name;
    enum { STORED_NATIVE, STORED_EXTERNAL, STORED_BY_USER } kind;
    struct converter converter;
    const struct representation *next;
};

extern const struct representation representation_native;

/* MPI_Register_datarep. capacity is the ABI's MPI_MAX_DATAREP_STRING. */
enum error representation_register(const char *name, const struct converter *converter,
                                   int capacity);

enum error representation_find(const char *name, const struct representation **representation);

/* A reference to a committed datatype with the layout that type has in a file, or just its size. */
enum error representation_type(const struct representation *representation, struct datatype *type,
                               struct datatype **stored);
enum error representation_size(const struct representation *representation, struct datatype *type,
                               int64_t *size);

/* The user's side of a read or write. */
struct elements {
    void *address;
    int64_t count;
    struct datatype *type;
};

/* For any but the native kind: converts between elements and their stored form, of which size
 * bytes count. Only whole values are converted, and *native_size is their size in memory. */
enum error representation_convert(const struct representation *representation,
                                  const struct elements *elements, char *stored, int64_t size,
                                  enum direction direction, int64_t *native_size);
