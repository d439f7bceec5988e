/* double.h - a stand-in for libcuda.so.1, with two devices. It is at least as strict as the real
 * one: the CPU faults on device and managed memory, copies happen only once they have been asked
 * about several times or waited for, and freed addresses are used again at once. What the real
 * driver would let pass, slowly or with undefined results, aborts.
 *
 * DOUBLE_FAILS=FUNCTION:NUMBER makes one function return that error. */
#pragma once

#include <pthread.h>

#include "../api.h"

#define PROTOTYPE(member, symbol, parameters) int symbol parameters;
DRIVER_CALLS(PROTOTYPE)
PROGRAM_CALLS(PROTOTYPE)
int cuCtxGetId(void *context, unsigned long long *id);
int cuCtxSetFlags(unsigned flags);

/* How many copies and launches there have been, and how many handles have been opened or are. */
long double_operations(void);
long double_opens(void);
long double_mappings(void);

enum {
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    INVALID_DEVICE = 101,
    INVALID_CONTEXT = 201,
    ALREADY_MAPPED = 208,
    INVALID_PTX = 218,
    INVALID_HANDLE = 400,
    NOT_FOUND = 500,
    ILLEGAL_ADDRESS = 700,
    CONTEXT_IS_DESTROYED = 709,
    NOT_SUPPORTED = 801,
};

enum { DEVICES = 2 };

struct context {
    int device;
    unsigned long long id; /* 0 until it is retained, and after a reset */
    unsigned flags;
};

enum kind { PLAIN, MANAGED, POOLED, IMPORTED, PINNED };

struct allocation {
    char *base, *bytes; /* for the device; for us */
    size_t size;
    enum kind kind;
    unsigned long long id;
    struct context *context;
    int file, references;
    bool synchronous;
    struct identity {
        int process, file;
        unsigned long long id;
        char *base;
        size_t size;
        unsigned long inode;
    } identity; /* what a handle holds */
    struct allocation *next;
};

/* Opens a call: takes the one lock until it returns, and returns any error that is due. */
#define ENTER(needs_context)                                                                       \
    __attribute__((cleanup(unlock), unused)) int error_on_entry = enter(__func__, needs_context);  \
    if (error_on_entry)                                                                            \
    return error_on_entry

int enter(const char *function, bool needs_context);
void unlock(const int *unused);
_Noreturn void misuse(const char *what);
struct context *current(void);

/* The allocation that holds all these bytes, or NULL. */
struct allocation *allocation_of(const void *address, size_t length);
void free_memory_of(const struct context *context);

/* Does all the work that the context's streams have been given. */
void finish_work_of(const struct context *context);
bool is_in_use(const struct allocation *allocation);
