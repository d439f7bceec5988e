/* A target and an origin that shares its memory take turns on it, by post, start, complete and
 * wait.
 *
 * Order: SIGNAL rma/active.c signal_sharer fetch_add count
 * Order: AWAIT rma/active.c count_has_reached load now
 * Flaw: START_DOES_NOT_WAIT */
#define THREADS 2
#define EPOCHS 3
#define POSTS 0
#define COMPLETES 1
#define MEMORY 2
#define WORDS 3
#include "memory.pml"

inline await(word) {
    count = 0;
    do :: count >= epoch -> break :: else -> load(count, word, AWAIT) od
}

active proctype target() {
    byte me = 0, epoch, count;
    START;
    for (epoch : 1 .. EPOCHS) {
        touch(MEMORY);
        update(count, POSTS, count + 1, SIGNAL);
        await(COMPLETES)
    }
    END
}

active proctype origin() {
    byte me = 1, epoch, count;
    START;
    for (epoch : 1 .. EPOCHS) {
        if :: !START_DOES_NOT_WAIT -> await(POSTS) :: else fi;
        touch(MEMORY);
        update(count, COMPLETES, count + 1, SIGNAL)
    }
    END
}
