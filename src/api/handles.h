/* handles.h - from handles to objects and back. A handle is never followed as a pointer: it is
 * either one of the ABI's predefined values, or made of an object's kind and pool number. So a
 * garbage, stale or wrong handle is merely not found. */
#pragma once

#include "api/abi/abi.h"
#include "comm/comm.h"
#include "type/reduce.h"

/* The numbers are those in MPICH's own handles. */
enum handle_kind {
    HANDLE_COMM = 1,
    HANDLE_GROUP,
    HANDLE_DATATYPE,
    HANDLE_FILE,
    HANDLE_ERRHANDLER,
    HANDLE_OP,
    HANDLE_INFO,
    HANDLE_WINDOW,
    HANDLE_KEYVAL,
    HANDLE_MESSAGE,
    HANDLE_REQUEST,
    HANDLE_SESSION = 14,
    HANDLE_KIND_LIMIT = 16
};

/* Indexes the predefined handles. Called once, when their objects exist. */
void handles_start(void);

/* MPI_COMM_WORLD and MPI_COMM_SELF name nothing while only sessions are open. */
void handles_show_world(bool shown);

/* Records why a handle, given for the argument of this name, names no object of its kind. */
COLD void handle_reject(const char *name, enum handle_kind kind, uint64_t bits);

/* The handle of the object with number 0, were it not predefined. A keyval is always an int. */
static inline uint64_t handle_base(enum handle_kind kind) {
    uint64_t base = ABI_HANDLE_MARK + ((uint64_t)kind << POOL_NUMBER_BITS);
    return kind == HANDLE_KEYVAL ? HANDLE_BITS((int)base) : base;
}

/* The predefined handles, in a table with linear probing. A free slot has the key 0. */
enum { HANDLE_SLOT_BITS = 9 };
extern struct handle_slot {
    uint64_t key;
    void *object;
} handle_slots[1 << HANDLE_SLOT_BITS];

static inline uint64_t handle_key(enum handle_kind kind, uint64_t bits) {
    return bits * HANDLE_KIND_LIMIT + kind;
}

static inline unsigned handle_first_slot(uint64_t key) {
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - HANDLE_SLOT_BITS);
}

void *handle_probe(uint64_t key);

/* Where each kind's predefined handles lie in handles_by_number. */
struct handle_range {
    unsigned first, count;
};

enum {
    FIRST_OP = DATATYPE_NAMED_COUNT,
    FIRST_KEYVAL = FIRST_OP + OP_PREDEFINED_COUNT,
    FIRST_ERRHANDLER = FIRST_KEYVAL + KEYVAL_PREDEFINED_COUNT,
    FIRST_COMM = FIRST_ERRHANDLER + ERRHANDLER_PREDEFINED_COUNT,
    FIRST_GROUP = FIRST_COMM + COMM_PREDEFINED_COUNT,
    FIRST_INFO,
    FIRST_MESSAGE,
    PREDEFINED_HANDLE_COUNT
};

static const struct handle_range handle_ranges[HANDLE_KIND_LIMIT] = {
    [HANDLE_DATATYPE] = {0, DATATYPE_NAMED_COUNT},
    [HANDLE_OP] = {FIRST_OP, OP_PREDEFINED_COUNT},
    [HANDLE_KEYVAL] = {FIRST_KEYVAL, KEYVAL_PREDEFINED_COUNT},
    [HANDLE_ERRHANDLER] = {FIRST_ERRHANDLER, ERRHANDLER_PREDEFINED_COUNT},
    [HANDLE_COMM] = {FIRST_COMM, COMM_PREDEFINED_COUNT},
    [HANDLE_GROUP] = {FIRST_GROUP, 1},
    [HANDLE_INFO] = {FIRST_INFO, 1},
    [HANDLE_MESSAGE] = {FIRST_MESSAGE, 1},
};

extern uint64_t handles_by_number[PREDEFINED_HANDLE_COUNT];

/* The live object that a handle names, or NULL. */
static ALWAYS_INLINE void *handle_find(enum handle_kind kind, const struct pool *pool,
                                       uint64_t bits) {
    uint64_t number = bits - handle_base(kind);
    if (number < pool->count)
        return pool_find(pool, (uint32_t)number);
    if (!handle_ranges[kind].count)
        return NULL;
    uint64_t key = handle_key(kind, bits);
    const struct handle_slot *slot = &handle_slots[handle_first_slot(key)];
    return likely(slot->key == key) ? slot->object : handle_probe(key);
}

/* The handle of an object. It needs no lock. */
static ALWAYS_INLINE uint64_t handle_of(enum handle_kind kind, const void *object) {
    uint32_t number = ((const struct object *)object)->number;
    if (number < handle_ranges[kind].count)
        return handles_by_number[handle_ranges[kind].first + number];
    return handle_base(kind) + number;
}

/* For one kind: find_NAME, which gives NULL for a bad handle; take_NAME, which fails on one; and
 * give_NAME, which turns NULL into the null handle. */
#define HANDLE_FUNCTIONS(name, kind, type, null, class)                                            \
    static ALWAYS_INLINE struct name *find_##name(type handle) {                                   \
        return handle_find(kind, &name##_pool, HANDLE_BITS(handle));                               \
    }                                                                                              \
    static ALWAYS_INLINE enum error take_##name(const char *argument, type handle,                 \
                                                struct name **object) {                            \
        *object = find_##name(handle);                                                             \
        if (likely(*object))                                                                       \
            return ERROR_NONE;                                                                     \
        handle_reject(argument, kind, HANDLE_BITS(handle));                                        \
        return class;                                                                              \
    }                                                                                              \
    static ALWAYS_INLINE void give_##name(type *handle, const struct name *object) {               \
        *handle = object ? HANDLE_AS(type, handle_of(kind, object)) : (null);                      \
    }

HANDLE_FUNCTIONS(comm, HANDLE_COMM, MPI_Comm, MPI_COMM_NULL, ERROR_COMM)
HANDLE_FUNCTIONS(datatype, HANDLE_DATATYPE, MPI_Datatype, MPI_DATATYPE_NULL, ERROR_TYPE)
HANDLE_FUNCTIONS(errhandler, HANDLE_ERRHANDLER, MPI_Errhandler, MPI_ERRHANDLER_NULL,
                 ERROR_ERRHANDLER)
HANDLE_FUNCTIONS(group, HANDLE_GROUP, MPI_Group, MPI_GROUP_NULL, ERROR_GROUP)
HANDLE_FUNCTIONS(info, HANDLE_INFO, MPI_Info, MPI_INFO_NULL, ERROR_INFO)
HANDLE_FUNCTIONS(keyval, HANDLE_KEYVAL, int, MPI_KEYVAL_INVALID, ERROR_KEYVAL)
HANDLE_FUNCTIONS(op, HANDLE_OP, MPI_Op, MPI_OP_NULL, ERROR_OP)

/* The core shares objects of some kinds, so one may outlive the user's last handle to it. Counting
 * the handles that are lent keeps a second free from dropping a reference that the core needs.
 * lend_NAME gives a result that the user will free, and reclaim_NAME comes first in that call. */
void handle_lend(enum handle_kind kind, const void *object);
bool handle_reclaim(enum handle_kind kind, const void *object);

#define LENDING_FUNCTIONS(name, kind, type, class)                                                 \
    static inline void lend_##name(type *handle, const struct name *object) {                      \
        if (object)                                                                                \
            handle_lend(kind, object);                                                             \
        give_##name(handle, object);                                                               \
    }                                                                                              \
    static inline enum error reclaim_##name(const struct name *object) {                           \
        return handle_reclaim(kind, object) ? ERROR_NONE : (class);                                \
    }

LENDING_FUNCTIONS(datatype, HANDLE_DATATYPE, MPI_Datatype, ERROR_TYPE)
LENDING_FUNCTIONS(errhandler, HANDLE_ERRHANDLER, MPI_Errhandler, ERROR_ERRHANDLER)
LENDING_FUNCTIONS(group, HANDLE_GROUP, MPI_Group, ERROR_GROUP)
LENDING_FUNCTIONS(op, HANDLE_OP, MPI_Op, ERROR_OP)

/* A request that was freed while pending still exists, but is no longer the user's. Of those that
 * have a handle, only it is followed. */
static ALWAYS_INLINE bool is_abandoned(const struct request *request) {
    return request->is_followed;
}

static ALWAYS_INLINE struct request *find_request(MPI_Request handle) {
    struct request *request = handle_find(HANDLE_REQUEST, &request_pool, HANDLE_BITS(handle));
    return request && likely(!is_abandoned(request)) ? request : NULL;
}

static ALWAYS_INLINE enum error take_request(const char *name, MPI_Request handle,
                                             struct request **request) {
    *request = find_request(handle);
    if (likely(*request))
        return ERROR_NONE;
    handle_reject(name, HANDLE_REQUEST, HANDLE_BITS(handle));
    return ERROR_REQUEST;
}

static ALWAYS_INLINE void give_request(MPI_Request *handle, const struct request *request) {
    *handle =
        request ? HANDLE_AS(MPI_Request, handle_of(HANDLE_REQUEST, request)) : MPI_REQUEST_NULL;
}

/* These let the null handle pass, as NULL. */
static inline enum error take_optional_request(const char *name, MPI_Request handle,
                                               struct request **request) {
    *request = NULL;
    return handle == MPI_REQUEST_NULL ? ERROR_NONE : take_request(name, handle, request);
}

static inline enum error take_hints(const char *name, MPI_Info handle, struct info **info) {
    *info = NULL;
    return handle == MPI_INFO_NULL ? ERROR_NONE : take_info(name, handle, info);
}

static inline enum error take_optional_comm(const char *name, MPI_Comm handle, struct comm **comm) {
    *comm = NULL;
    return handle == MPI_COMM_NULL ? ERROR_NONE : take_comm(name, handle, comm);
}

static inline enum error take_optional_datatype(const char *name, MPI_Datatype handle,
                                                struct datatype **type) {
    *type = NULL;
    return handle == MPI_DATATYPE_NULL ? ERROR_NONE : take_datatype(name, handle, type);
}

static inline enum error take_optional_errhandler(const char *name, MPI_Errhandler handle,
                                                  struct errhandler **handler) {
    *handler = NULL;
    return handle == MPI_ERRHANDLER_NULL ? ERROR_NONE : take_errhandler(name, handle, handler);
}
