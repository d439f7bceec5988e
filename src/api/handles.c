#include "api/handles.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "comm/session.h"
#include "io/file.h"
#include "msg/msg.h"
#include "rma/window.h"

struct handle_slot handle_slots[1 << HANDLE_SLOT_BITS];
uint64_t handles_by_number[PREDEFINED_HANDLE_COUNT];

struct kind_facts {
    const char *noun, *null_name;
    uint64_t null;
    const struct pool *pool;
};

/* A function and not a table, whose pointers the loader would have to relocate. */
static struct kind_facts facts_of(enum handle_kind kind) {
#define FACTS(kind, noun, null, pool)                                                              \
    case kind:                                                                                     \
        return (struct kind_facts){noun, #null, HANDLE_BITS(null), pool};
    switch (kind) {
        FACTS(HANDLE_COMM, "a communicator", MPI_COMM_NULL, &comm_pool)
        FACTS(HANDLE_GROUP, "a group", MPI_GROUP_NULL, &group_pool)
        FACTS(HANDLE_DATATYPE, "a datatype", MPI_DATATYPE_NULL, &datatype_pool)
        FACTS(HANDLE_FILE, "a file", MPI_FILE_NULL, &file_pool)
        FACTS(HANDLE_ERRHANDLER, "an error handler", MPI_ERRHANDLER_NULL, &errhandler_pool)
        FACTS(HANDLE_OP, "an operation", MPI_OP_NULL, &op_pool)
        FACTS(HANDLE_INFO, "an info object", MPI_INFO_NULL, &info_pool)
        FACTS(HANDLE_WINDOW, "a window", MPI_WIN_NULL, &window_pool)
        FACTS(HANDLE_KEYVAL, "a keyval", MPI_KEYVAL_INVALID, &keyval_pool)
        FACTS(HANDLE_MESSAGE, "a message", MPI_MESSAGE_NULL, &message_pool)
        FACTS(HANDLE_REQUEST, "a request", MPI_REQUEST_NULL, &request_pool)
        FACTS(HANDLE_SESSION, "a session", MPI_SESSION_NULL, &session_pool)
    default: {
        static const struct pool empty;
        return (struct kind_facts){"an MPI object", "null", 0, &empty};
    }
    }
}

/* The slot that has this key, or else the free one where it belongs. */
static struct handle_slot *slot_for(uint64_t key) {
    unsigned slot = handle_first_slot(key);
    while (handle_slots[slot].key && handle_slots[slot].key != key)
        slot = (slot + 1) % COUNT_OF(handle_slots);
    return &handle_slots[slot];
}

NOINLINE void *handle_probe(uint64_t key) {
    return slot_for(key)->object;
}

NOINLINE static void predefine(enum handle_kind kind, uint64_t bits, unsigned number) {
    uint64_t key = handle_key(kind, bits);
    *slot_for(key) = (struct handle_slot){key, facts_of(kind).pool->objects[number]};
    handles_by_number[handle_ranges[kind].first + number] = bits;
}

void handles_start(void) {
    /* A predefined object that this ABI has no name for is known by its number, like any other. */
    for (enum handle_kind kind = 0; kind < HANDLE_KIND_LIMIT; kind++)
        for (unsigned number = 0; number < handle_ranges[kind].count; number++)
            handles_by_number[handle_ranges[kind].first + number] = handle_base(kind) + number;
#define PREDEFINE(kind, handle, number) predefine(kind, HANDLE_BITS(handle), number);
    ABI_PREDEFINED_HANDLES(PREDEFINE)
    handles_show_world(false);
}

void handles_show_world(bool shown) {
    slot_for(handle_key(HANDLE_COMM, HANDLE_BITS(MPI_COMM_WORLD)))->object =
        shown ? comm_world : NULL;
    slot_for(handle_key(HANDLE_COMM, HANDLE_BITS(MPI_COMM_SELF)))->object =
        shown ? comm_self : NULL;
}

/* How many handles to an object the user holds. */
static int64_t *lent_count(enum handle_kind kind, uint32_t number) {
    static struct {
        int64_t *by_number;
        size_t capacity;
    } counts[HANDLE_KIND_LIMIT];
    size_t old = counts[kind].capacity;
    if (number >= old) {
        size_t capacity = counts[kind].capacity = 2 * ((size_t)number + 1);
        counts[kind].by_number = memory_resize(counts[kind].by_number, capacity, sizeof(int64_t));
        memset(counts[kind].by_number + old, 0, (capacity - old) * sizeof(int64_t));
    }
    return &counts[kind].by_number[number];
}

void handle_lend(enum handle_kind kind, const void *object) {
    ++*lent_count(kind, ((const struct object *)object)->number);
}

bool handle_reclaim(enum handle_kind kind, const void *object) {
    uint32_t number = ((const struct object *)object)->number;
    if (number < handle_ranges[kind].count) /* the core knows which of these may be freed */
        return true;
    int64_t *count = lent_count(kind, number);
    if (*count == 0) {
        error_set(ERROR_ARG, "free each handle once, and not its copies too",
                  "the handle is %s that has been freed already", facts_of(kind).noun);
        return false;
    }
    --*count;
    return true;
}

/* What the handle does name, if it is of another kind. Small integers pass for keyvals. */
static const char *other_noun(enum handle_kind wanted, uint64_t bits) {
    for (enum handle_kind kind = 0; kind < HANDLE_KIND_LIMIT; kind++) {
        struct kind_facts facts = facts_of(kind);
        if (kind != wanted && kind != HANDLE_KEYVAL && handle_find(kind, facts.pool, bits))
            return facts.noun;
    }
    return NULL;
}

void handle_reject(const char *name, enum handle_kind kind, uint64_t bits) {
    struct kind_facts facts = facts_of(kind);
    const char *other = other_noun(kind, bits);
    uint64_t shown = sizeof(MPI_Comm) == sizeof(int) ? (uint32_t)bits : bits;
    if (bits == facts.null)
        error_set(ERROR_ARG, "pass a handle that was created on this rank and not freed since",
                  "%s is %s, but the call needs %s", name, facts.null_name, facts.noun);
    else if (kind == HANDLE_COMM &&
             (bits == HANDLE_BITS(MPI_COMM_WORLD) || bits == HANDLE_BITS(MPI_COMM_SELF)))
        error_set(
            ERROR_ARG, "in a session, make one with MPI_Comm_create_from_group",
            "%s is a predefined communicator, which exists only from MPI_Init to MPI_Finalize",
            name);
    else if (bits - handle_base(kind) < facts.pool->count)
        error_set(ERROR_ARG, "do not use a copy of a handle after its object is gone",
                  "%s is %#" PRIx64 ", %s that has been %s", name, shown, facts.noun,
                  kind == HANDLE_REQUEST ? "completed or freed" : "freed");
    else if (other)
        error_set(ERROR_ARG, "check the order of the arguments",
                  "%s is %#" PRIx64 ", which is %s and not %s", name, shown, other, facts.noun);
    else
        error_set(ERROR_ARG,
                  "initialise the handle, and compile all of the program with the same mpi.h",
                  "%s is %#" PRIx64 ", which is not %s", name, shown, facts.noun);
}
