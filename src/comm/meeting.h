/* meeting.h - context ids for processes that have no context of their own to derive one from.
 *
 * They share a key, made of what each of them passed: the tag and the members. Each counts how
 * often it has met under that key. All of them were there each time, so the key and the count give
 * them the same new id without a message, whatever other threads and other groups are doing. */
#pragma once

#include <stdint.h>

#include "base/numbers.h"

/* A table of counts. NULL is the empty one. */
struct meeting;

/* For meetings that have no parent communicator. */
extern struct meeting *meetings_of_job;

/* A key that depends on another and on one more value, or on a text. */
static inline uint64_t meeting_key(uint64_t key, uint64_t value) {
    return scramble(scramble(key) + value + UINT64_C(0x9e3779b97f4a7c15));
}
uint64_t meeting_key_of_text(const char *text);

uint64_t meeting_next_id(struct meeting **table, uint64_t key);

void meeting_forget_all(struct meeting **table);
