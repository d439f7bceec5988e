/* A receiver reads a sender's memory while the sender delivers the last piece, completes, and lets
 * the program reuse the buffer. The receiver never keeps what it read too late.
 *
 * Order: COMPLETE msg/send.c complete thread_fence memory_order
 * Order: CHECK net/pull.c pull_read thread_fence memory_order
 * Flaw: PEEK_BEFORE_READING */
#define THREADS 2
#define STAMP 0
#define REUSED 1
#define WORDS 2
#include "memory.pml"

active proctype sender() {
    byte me = 0;
    START;
    store(STAMP, 1, RELEASE);
    fence(COMPLETE);
    store(REUSED, true, RELAXED);
    END
}

active proctype receiver() {
    byte me = 1, rubbish, unread;
    START;
    if :: PEEK_BEFORE_READING -> load(unread, STAMP, ACQUIRE) :: else fi;
    load(rubbish, REUSED, RELAXED);
    fence(CHECK);
    if :: !PEEK_BEFORE_READING -> load(unread, STAMP, ACQUIRE) :: else fi;
    assert(unread || !rubbish);
    END
}
