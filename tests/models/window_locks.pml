/* Three origins take a target's lock, shared or exclusive, and sleep while they cannot. Each sees
 * all that earlier holders did, and none is left asleep. doorbell.pml covers the ringing itself.
 *
 * Order: LOCK rma/control.h control_try_lock compare_exchange_weak lock
 * Order: UNLOCK rma/control.h control_unlock fetch_add lock
 * Flaw: WAITER_NOT_COUNTED
 * Flaw: WAITERS_READ_BEFORE_UNLOCKING
 * Flaw: NO_SHORT_SLEEP */
#define THREADS 3
#define HOLDERS 0
#define WAITERS 1
#define ATOMIC_WORDS 2
#define READ_BY(origin) (2 + (origin)) /* a writer touches all of these */
#define WORDS 5
#include "memory.pml"

#define SHARE (1 - 2 * exclusive) /* an exclusive holder counts as -1 */
#define ADMITS(holders) (exclusive -> holders == 0 : holders >= 0)

byte armed; /* a bit for each origin */

inline try_lock() {
    if
    :: atomic {
           ADMITS(NEWEST(HOLDERS));
           update(old, HOLDERS, old + SHARE, LOCK); won = true
       }
    :: !ADMITS(NEWEST(HOLDERS))
    fi
}

inline retry_lock() {
    load(old, HOLDERS, RELAXED);
    if :: ADMITS(old) -> try_lock() :: else fi
}

inline await_lock() {
    update(old, WAITERS, old + !WAITER_NOT_COUNTED, SEQ_CST);
    do
    :: armed = armed | 1 << me;
       if :: !NO_SHORT_SLEEP -> let_time_pass(ATOMIC_WORDS) :: else fi;
       retry_lock();
       if :: won -> break :: else -> atomic { old = 0; !(armed >> me & 1) } fi
    od;
    atomic { armed = armed & ~(1 << me); update(old, WAITERS, old - !WAITER_NOT_COUNTED, SEQ_CST) }
}

active [3] proctype origin() {
    byte me = _pid - 1, waiters;
    short old;
    bool exclusive, won;
    atomic { started; if :: me < 2 -> exclusive = true :: me > 0 fi }
    try_lock();
    if :: !won -> await_lock() :: else fi;
    atomic {
        if
        :: exclusive -> touch(READ_BY(0)); touch(READ_BY(1)); touch(READ_BY(2))
        :: else -> touch(READ_BY(me))
        fi;
        old = 0
    }
    if :: WAITERS_READ_BEFORE_UNLOCKING -> load(waiters, WAITERS, SEQ_CST) :: else fi;
    atomic { update(old, HOLDERS, old - SHARE, UNLOCK); old = 0 }
    if :: !WAITERS_READ_BEFORE_UNLOCKING -> load(waiters, WAITERS, SEQ_CST) :: else fi;
    atomic { armed = (waiters -> 0 : armed); waiters = 0; END }
}
