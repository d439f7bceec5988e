/* words.h - arrays of int in any kind of memory, beside what they should hold. */
#pragma once

#include "gpu.h"

enum { UNTOUCHED_WORD = -1 };

struct words {
    enum memory_kind kind;
    long count;
    int *memory, *model;
};

static inline int word_of(int key, long index) {
    return (int)((key * 1000003L + index * 7) % 100000007);
}

static inline void words_load(const struct words *words) {
    gpu_upload(words->memory, words->model, words->count * sizeof(int));
}

/* With a key of UNTOUCHED_WORD, every word is that. */
static inline void words_expect(const struct words *words, int key) {
    for (long i = 0; i < words->count; i++)
        words->model[i] = key == UNTOUCHED_WORD ? key : word_of(key, i);
}

static inline struct words words_make(enum memory_kind kind, long count, int key) {
    struct words words = {kind, count, gpu_allocate(kind, count * sizeof(int)),
                          check_allocate(count, sizeof(int))};
    words_expect(&words, key);
    words_load(&words);
    return words;
}

static inline void words_check(const struct words *words) {
    int *actual = check_allocate(words->count, sizeof(int));
    gpu_download(actual, words->memory, words->count * sizeof(int));
    for (long i = 0; i < words->count; i++)
        if (actual[i] != words->model[i])
            check_fail(__FILE__, __LINE__, "word %ld of %ld is %d, not %d", i, words->count,
                       actual[i], words->model[i]);
    free(actual);
}

/* Checks them first. */
static inline void words_end(const struct words *words) {
    words_check(words);
    gpu_free(words->kind, words->memory);
    free(words->model);
}

static inline MPI_Datatype every_other_word(int count) {
    MPI_Datatype type;
    MPI_Type_vector(count, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

/* What a performance variable has counted since the first call for it. */
static inline long long bytes_counted(bool is_direct) {
    static MPI_T_pvar_session session;
    static MPI_T_pvar_handle handles[2];
    const char *name = is_direct ? "MUSTER_DEVICE_DIRECT_BYTES" : "MUSTER_DEVICE_STAGED_BYTES";
    int index = 0, count = 0, provided = 0;
    unsigned long long value = 0;
    if (!session) {
        MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
        MPI_T_pvar_session_create(&session);
    }
    if (!handles[is_direct]) {
        CHECK_EQUAL(MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_AGGREGATE, &index), MPI_SUCCESS);
        MPI_T_pvar_handle_alloc(session, index, NULL, &handles[is_direct], &count);
        MPI_T_pvar_start(session, handles[is_direct]);
    }
    CHECK_EQUAL(MPI_T_pvar_read(session, handles[is_direct], &value), MPI_SUCCESS);
    return (long long)value;
}

/* Whether ranks 0 and 1 should reach each other's device memory directly. */
static inline bool expects_ipc(void) {
    return !getenv("CHECK_NO_IPC");
}
