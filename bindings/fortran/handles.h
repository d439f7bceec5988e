/* handles.h - Fortran's integer handles and C's handles. For each KIND, as in Comm:
 *   take_KIND, give_KIND               one handle, to C and back
 *   take_KIND_array, give_KIND_array   several
 * The conversions are inline, because they are most of what a Fortran call adds to a C call. */
#pragma once

#include <abi_lists.h>

#include "api/abi/abi.h"
#include "api/scratch.h"

/* X(name, its kind in abi_lists.h, null handle, its name in MPI_X_toint) */
#define HANDLE_KINDS(X)                                                                            \
    X(Comm, HANDLE_COMM, MPI_COMM_NULL, Comm)                                                      \
    X(Datatype, HANDLE_DATATYPE, MPI_DATATYPE_NULL, Type)                                          \
    X(Errhandler, HANDLE_ERRHANDLER, MPI_ERRHANDLER_NULL, Errhandler)                              \
    X(File, HANDLE_FILE, MPI_FILE_NULL, File)                                                      \
    X(Group, HANDLE_GROUP, MPI_GROUP_NULL, Group)                                                  \
    X(Info, HANDLE_INFO, MPI_INFO_NULL, Info)                                                      \
    X(Message, HANDLE_MESSAGE, MPI_MESSAGE_NULL, Message)                                          \
    X(Op, HANDLE_OP, MPI_OP_NULL, Op)                                                              \
    X(Request, HANDLE_REQUEST, MPI_REQUEST_NULL, Request)                                          \
    X(Session, HANDLE_SESSION, MPI_SESSION_NULL, Session)                                          \
    X(Win, HANDLE_WINDOW, MPI_WIN_NULL, Win)

#ifdef ABI_OMPI
#define KIND_NUMBER(name, kind, null, short_name) kind,
enum { HANDLE_KINDS(KIND_NUMBER) HANDLE_KIND_COUNT };
enum { PREDEFINED_LIMIT = 128 }; /* above the integer of every predefined handle */

extern void *const predefined_handles[HANDLE_KIND_COUNT][PREDEFINED_LIMIT]
    __attribute__((visibility("hidden")));

#define BITS_OF(kind, integer)                                                                     \
    ((unsigned)(integer) < PREDEFINED_LIMIT ? HANDLE_BITS(predefined_handles[kind][integer])       \
                                            : ABI_HANDLE_MARK | (uint32_t)(integer))
#define INTEGER_OF(kind, handle, convert)                                                          \
    (HANDLE_BITS(handle) & ABI_HANDLE_MARK     ? (int)HANDLE_BITS(handle)                          \
     : (handle) == predefined_handles[kind][0] ? 0                                                 \
                                               : convert(handle))
#else
#define BITS_OF(kind, integer) HANDLE_BITS(integer)
#define INTEGER_OF(kind, handle, convert) ((int)HANDLE_BITS(handle))
#endif

#define HANDLE_CONVERSIONS(name, kind, null, short_name)                                           \
    static inline MPI_##name take_##name(int integer) {                                            \
        return HANDLE_AS(MPI_##name, BITS_OF(kind, integer));                                      \
    }                                                                                              \
    static inline int give_##name(MPI_##name handle) {                                             \
        return INTEGER_OF(kind, handle, PMPI_##short_name##_toint);                                \
    }                                                                                              \
    static inline MPI_##name *take_##name##_array(struct scratch *scratch, int *integers,          \
                                                  int64_t count) {                                 \
        if (sizeof(MPI_##name) == sizeof(int))                                                     \
            return (MPI_##name *)integers;                                                         \
        MPI_##name *handles = scratch_take(scratch, count, sizeof *handles);                       \
        for (int64_t i = 0; i < count; i++)                                                        \
            handles[i] = take_##name(integers[i]);                                                 \
        return handles;                                                                            \
    }                                                                                              \
    static inline void give_##name##_array(int *integers, const MPI_##name *handles,               \
                                           int64_t count) {                                        \
        for (int64_t i = 0; sizeof(MPI_##name) != sizeof(int) && i < count; i++)                   \
            integers[i] = give_##name(handles[i]);                                                 \
    }
HANDLE_KINDS(HANDLE_CONVERSIONS)

static inline int take_keyval(int keyval) {
#ifdef ABI_MPICH
    /* Its predefined keyvals are odd in C, and one more in Fortran. */
    if ((keyval > MPI_TAG_UB && keyval <= MPI_APPNUM + 1) ||
        (keyval > MPI_WIN_BASE && keyval <= MPI_WIN_MODEL + 1))
        return (keyval - 1) | 1;
#endif
    return keyval;
}
