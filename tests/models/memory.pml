/* memory.pml - C11's weak memory, for the models in this folder. Like aarch64 and POWER, it lets a
 * load return an old value, and threads disagree on the order of stores to different words.
 *
 * A word keeps its last three values. A view says, in two bits for each word, how many of these
 * its holder may have missed. A store carries a view to those who acquire it. Plain memory is only
 * touched, and a touch that is not ordered after the one before fails the model. That also catches
 * a plain load that a later store could overtake.
 *
 * A model defines WORDS (at most 15) and THREADS, and gives each process a variable `me`. */

#define RELAXED 0
#define ACQUIRE 1
#define RELEASE 2
#define ACQ_REL 3
#define SEQ_CST 7

#define OWN me
#define RELEASED (THREADS + me)    /* at its last release fence */
#define PENDING (2 * THREADS + me) /* for its next acquire fence */
#define FENCED (3 * THREADS)       /* at the last seq_cst fence of any thread */
#define IN_SEQUENCE (FENCED + 1)   /* has the last seq_cst store to each word */
#define CARRIED(word, age) (FENCED + 2 + 3 * (word) + (age))
#define VIEWS CARRIED(WORDS, 0)

#define BITS(word, bits) ((bits) << 2 * (word))
#define NEWEST(word) values[3 * (word)]

int views[VIEWS];
short values[3 * WORDS];
byte flaw; /* which one this run puts in; 0 for none */
byte ended;
bool started;
hidden byte each;

#define START atomic { started }
#define END ended++

/* A model that stops before all its threads have ended has lost a wake-up. */
active proctype referee() {
    atomic { c_code { now.flaw = atoi(getenv("FLAW")); }; started = true }
    timeout -> assert(ended == THREADS)
}

/* Everyone else has missed this. */
inline age_views(word) {
    for (each : 0 .. VIEWS - 1) {
        views[each] = views[each] | BITS(word, 1) | (views[each] & BITS(word, 1)) << 1
    }
    views[OWN] = views[OWN] & ~BITS(word, 3)
}

inline take_view(word, age, order) {
    views[OWN] = views[OWN] & ~BITS(word, 3 << age & 3);
    views[PENDING] = views[PENDING] & ((order) & ACQUIRE -> -1 : views[CARRIED(word, age)]);
    views[OWN] = views[OWN] & ((order) & ACQUIRE -> views[CARRIED(word, age)] : -1)
}

/* An update passes on what the value before it carried. */
inline append(word, value, order, is_update) {
    age_views(word);
    values[3 * (word) + 2] = values[3 * (word) + 1];
    values[3 * (word) + 1] = NEWEST(word);
    NEWEST(word) = value;
    views[CARRIED(word, 2)] = views[CARRIED(word, 1)];
    views[CARRIED(word, 1)] = views[CARRIED(word, 0)];
    views[CARRIED(word, 0)] = views[((order) & RELEASE -> OWN : RELEASED)] &
                              (is_update -> views[CARRIED(word, 1)] : -1);
    views[IN_SEQUENCE] = views[IN_SEQUENCE] & ~BITS(word, ((order) == SEQ_CST -> 3 : 0))
}

#define MISSED(word, order) (views[OWN] & ((order) == SEQ_CST -> views[IN_SEQUENCE] : -1))

inline load(result, word, order) {
    if
    :: d_step { result = NEWEST(word); take_view(word, 0, order) }
    :: d_step { MISSED(word, order) & BITS(word, 1);
                result = values[3 * (word) + 1]; take_view(word, 1, order) }
    :: d_step { MISSED(word, order) & BITS(word, 2);
                result = values[3 * (word) + 2]; take_view(word, 2, order) }
    fi
}

inline store(word, value, order) {
    d_step { append(word, value, order, false) }
}

/* Waits until the condition holds and then, in the same instant, reads and writes. */
inline update_when(condition, old, word, value, order) {
    d_step {
        condition;
        old = NEWEST(word); take_view(word, 0, order); append(word, value, order, true)
    }
}

inline update(old, word, value, order) {
    update_when(true, old, word, value, order)
}

inline fence(order) {
    d_step {
        views[OWN] = views[OWN] & ((order) & ACQUIRE -> views[PENDING] : -1) &
                     ((order) == SEQ_CST -> views[FENCED] : -1);
        views[FENCED] = ((order) == SEQ_CST -> views[OWN] : views[FENCED]);
        views[RELEASED] = ((order) & RELEASE -> views[OWN] : views[RELEASED])
    }
}

inline touch(word) {
    d_step { assert(!(views[OWN] & BITS(word, 3))); age_views(word); skip }
}

/* What the library assumes beyond C11: after tens of microseconds, a store to these atomic words,
 * the first so many, has reached every core. */
inline let_time_pass(atomic_words) {
    d_step {
        for (each : 0 .. THREADS - 1) { views[each] = views[each] & -1 << 2 * (atomic_words) }
        skip
    }
}
