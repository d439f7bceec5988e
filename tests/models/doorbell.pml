/* Two threads of a rank sleep, on the futex or with one in poll, each for work that only it looks
 * for. Whoever gives it rings without a fence. A long sleep has no end here, so both threads end
 * only if no wake-up is lost. The library lock gives the two one view.
 *
 * Flaw: NO_SHORT_SLEEP
 * Flaw: ONLY_THE_FIRST_SLEEP_IS_SHORT
 * Flaw: RING_BEFORE_WORK
 * Flaw: ARMED_AGAIN_UNDER_A_SLEEPER
 * Flaw: POLLER_WAKES_NOBODY */
#define THREADS 3
#define WORK(thread) (thread)
#define SEAT 2
#define WORDS 3
#include "memory.pml"

#define AWAKE 0
#define ARMED 1

bool chosen, has_socket, locked, polling, bell, settled = true; /* the last arming is not recent */
byte sleeping_threads, on_futex;                        /* a bit for each thread */

inline enter() { atomic { !locked -> locked = true } }

inline wake() {
    update(seat, SEAT, AWAKE, SEQ_CST);
    if
    :: seat != AWAKE && has_socket -> bell = true
    :: seat != AWAKE && !has_socket -> on_futex = 0
    :: else
    fi
}

active proctype giver() {
    byte me = 1, seat, thread;
    atomic { started; if :: has_socket = true :: skip fi; chosen = true }
    for (thread : 0 .. 1) {
        if :: RING_BEFORE_WORK -> load(seat, SEAT, RELAXED) :: else fi;
        store(WORK(thread), true, RELEASE);
        if :: !RING_BEFORE_WORK -> load(seat, SEAT, RELAXED) :: else fi;
        if :: seat != AWAKE -> wake() :: else fi;
        seat = 0
    }
    END
}

active proctype clock() {
end:
    do :: atomic { !settled -> let_time_pass(WORDS); settled = true } od
}

/* A signal may end any sleep at once, and the clock a short one. */
inline sleep_until(woken) {
    if
    :: skip
    :: skip -> (woken) || (is_short && settled)
    fi
}

inline sleep() {
    sleeping_threads++;
    if
    :: has_socket && !polling ->
        atomic { polling = true; locked = false }
        if :: NEWEST(SEAT) != AWAKE -> sleep_until(bell) :: else fi;
        if :: bell = false :: skip fi; /* more than one datagram may be waiting */
        enter(); polling = false;
        if
        :: sleeping_threads > 1 && !POLLER_WAKES_NOBODY ->
            update(seat, SEAT, AWAKE, SEQ_CST); on_futex = 0
        :: else
        fi
    :: else ->
        locked = false;
        on_futex = on_futex | (NEWEST(SEAT) == ARMED) << thread;
        sleep_until(!(on_futex >> thread & 1));
        on_futex = on_futex & ~(1 << thread);
        enter()
    fi;
    sleeping_threads--
}

active [2] proctype sleeper() {
    byte me = 0, thread = _pid - 3, seat, work;
    bool is_short;
    chosen;
    enter();
    do
    :: if
       :: NEWEST(SEAT) == AWAKE && (!sleeping_threads || ARMED_AGAIN_UNDER_A_SLEEPER) ->
           atomic { store(SEAT, ARMED, SEQ_CST); settled = false; is_short = !NO_SHORT_SLEEP }
       :: else -> is_short = !settled && !NO_SHORT_SLEEP && !ONLY_THE_FIRST_SLEEP_IS_SHORT
       fi;
       load(work, WORK(thread), ACQUIRE);
       if
       :: work -> break
       :: !work && NEWEST(SEAT) == AWAKE -> locked = false; enter()
       :: else -> sleep()
       fi;
       d_step { is_short = false; seat = 0 }
    od;
    wake();
    atomic { locked = false; END }
}
