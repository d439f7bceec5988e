/* Two writers announce their rings in a reader's inbox, while it stops watching those that seem
 * idle. No message is left in a ring that nobody watches, and the inbox's links stay whole.
 *
 * Order: LOOK net/shm.c publish load watched
 * Order: ASK net/shm.c ask_to_watch compare_exchange_weak inbox
 * Order: READ net/shm.c read_inbox exchange inbox
 * Order: UNWATCH net/shm.c sweep store watched
 * Flaw: DROPPED_IN_ONE_STEP
 * Flaw: NO_TIME_BETWEEN_SWEEPS
 * Flaw: LOOK_BEFORE_PUSH */
#define THREADS 3
#define MESSAGES(writer) (2 - (writer))
#define STAMP(writer) (writer)
#define WATCHED(writer) (2 + (writer))
#define INBOX 4
#define ATOMIC_WORDS 5
#define LINK(writer) (5 + (writer))
#define WORDS 7
#include "memory.pml"

#define NONE 0
#define ACTIVE 1
#define LEAVING 2

byte links[2], watch[2], taken[2];

active [2] proctype writer() {
    byte me = _pid - 1, sent, watched, top;
    START;
    for (sent : 1 .. MESSAGES(me)) {
        if :: LOOK_BEFORE_PUSH -> load(watched, WATCHED(me), LOOK) :: else fi;
        store(STAMP(me), sent, RELEASE);
        if :: !LOOK_BEFORE_PUSH -> load(watched, WATCHED(me), LOOK) :: else fi;
        if
        :: !watched ->
            store(WATCHED(me), true, RELAXED);
            atomic { touch(LINK(me)); update(top, INBOX, me + 1, ASK); links[me] = top; top = 0 }
        :: else -> watched = 0
        fi
    }
    END
}

inline read_inbox() {
    update(entry, INBOX, 0, READ);
    do
    :: entry ->
        atomic { touch(LINK(entry - 1)); watch[entry - 1] = ACTIVE; entry = links[entry - 1] }
    :: else -> break
    od
}

inline sweep(ring) {
    atomic {
        if :: watch[ring] -> load(stamp, STAMP(ring), ACQUIRE) :: else -> stamp = taken[ring] fi;
        if
        :: stamp != taken[ring] -> taken[ring] = stamp
        :: stamp == taken[ring] && watch[ring] == ACTIVE -> entry = 1
        :: else -> watch[ring] = NONE
        fi;
        stamp = 0
    }
    if
    :: entry -> atomic { store(WATCHED(ring), false, UNWATCH); entry = 0;
                         watch[ring] = (DROPPED_IN_ONE_STEP -> NONE : LEAVING) }
    :: else
    fi
}

active proctype reader() {
    byte me = 2, entry, stamp;
    START;
    do
    :: NEWEST(INBOX) -> read_inbox()
    :: watch[0] || watch[1] ->
        if :: !NO_TIME_BETWEEN_SWEEPS -> let_time_pass(ATOMIC_WORDS) :: else fi;
        sweep(0); sweep(1)
    :: ended == 2 && !NEWEST(INBOX) && !watch[0] && !watch[1] -> break
    od;
    assert(taken[0] == MESSAGES(0) && taken[1] == MESSAGES(1));
    END
}
