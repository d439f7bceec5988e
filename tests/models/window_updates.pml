/* One origin updates a word with CPU atomics while its target is lock-free, and under the guard
 * otherwise. Another makes long updates and turns that mode on and off. No two updates overlap.
 *
 * Order: TAKE_GUARD rma/control.h control_take_guard exchange guard
 * Order: DROP_GUARD rma/control.h control_drop_guard store guard
 * Order: NAME_TARGET rma/update.c try_lock_free exchange updating
 * Order: CHECK_MODE rma/update.c try_lock_free load mode
 * Order: DONE rma/update.c try_lock_free store updating
 * Order: BEGIN_MODE rma/update.c leave store lock_free
 * Order: END_MODE rma/update.c end_lock_free store lock_free
 * Order: SCAN rma/update.c end_lock_free load updating
 * Flaw: MODE_NOT_CHECKED_AGAIN
 * Flaw: NO_SCAN */
#define THREADS 2
#define GUARD 0
#define LOCK_FREE 1
#define UPDATING 2
#define MEMORY 3
#define WORDS 4
#include "memory.pml"

inline update_guarded() {
    update_when(!NEWEST(GUARD), seen, GUARD, true, TAKE_GUARD);
    load(seen, LOCK_FREE, RELAXED);
    if
    :: seen ->
        store(LOCK_FREE, false, END_MODE);
        do :: !seen || NO_SCAN -> break :: else -> load(seen, UPDATING, SCAN) od
    :: else
    fi;
    touch(MEMORY);
    if :: store(LOCK_FREE, true, BEGIN_MODE) :: skip fi;
    store(GUARD, false, DROP_GUARD)
}

active proctype single_updates() {
    byte me = 0, turn, seen, old;
    START;
    for (turn : 1 .. 2) {
        load(seen, LOCK_FREE, RELAXED);
        if
        :: seen ->
            update(old, UPDATING, true, NAME_TARGET);
            if :: !MODE_NOT_CHECKED_AGAIN -> load(seen, LOCK_FREE, CHECK_MODE) :: else fi;
            if :: seen -> touch(MEMORY) :: else fi;
            store(UPDATING, false, DONE)
        :: else
        fi;
        if :: !seen -> update_guarded() :: else fi
    }
    END
}

active proctype long_updates() {
    byte me = 1, turn, seen;
    START;
    for (turn : 1 .. 3) { update_guarded() }
    END
}
