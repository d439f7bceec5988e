#include "comm/meeting.h"

#include "base/memory.h"

#define uthash_malloc(size) memory_allocate(size)
#include <uthash.h>

struct meeting {
    uint64_t key, count;
    UT_hash_handle hh;
};

struct meeting *meetings_of_job;

uint64_t meeting_key_of_text(const char *text) {
    uint64_t key = 0;
    for (; *text; text++)
        key = meeting_key(key, (unsigned char)*text);
    return key;
}

uint64_t meeting_next_id(struct meeting **table, uint64_t key) {
    unsigned hash = (unsigned)key; /* a key is well mixed already */
    struct meeting *meeting = NULL;
    HASH_FIND_BYHASHVALUE(hh, *table, &key, sizeof key, hash, meeting);
    if (!meeting) {
        meeting = memory_zeroed(1, sizeof *meeting);
        meeting->key = key;
        HASH_ADD_BYHASHVALUE(hh, *table, key, sizeof key, hash, meeting);
    }
    return meeting_key(key, meeting->count++);
}

void meeting_forget_all(struct meeting **table) {
    struct meeting *meeting = *table;
    HASH_CLEAR(hh, *table);
    while (meeting) {
        struct meeting *next = meeting->hh.next;
        free(meeting);
        meeting = next;
    }
}
