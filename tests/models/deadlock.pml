/* A healthy job is never found deadlocked. Rank 0 posts on a board, which no balance counts; rank 1
 * answers over a network, where a look cannot see a message that is on its way; and once more.
 * The last flaw makes the deadlock real, and shows that the proof does come to an end.
 *
 * Order: PUBLISH msg/stall.c publish store epoch
 * Order: HEAR msg/stall.c stall_question load question
 * Flaw: NO_QUESTION
 * Flaw: QUESTION_READ_AFTER_LOOKING
 * Flaw: BALANCE_IGNORED
 * Flaw: EPOCHS_NOT_COMPARED
 * Flaw: EPOCH_NOT_READ_AGAIN
 * Flaw: POST_FORGOTTEN */
#define THREADS 3
#define EPOCH(rank) (rank)
#define ANSWERED(rank) (2 + (rank))
#define BALANCE(rank) (4 + (rank))
#define QUESTION 6
#define POSTS 7
#define WORDS 8
#include "memory.pml"

byte sent, arrived;

inline withdraw() {
    if
    :: NEWEST(EPOCH(me)) % 2 ->
        atomic { store(EPOCH(me), NEWEST(EPOCH(me)) + 1, SEQ_CST); fence(SEQ_CST) }
    :: else
    fi
}

/* Rank 1 waits for so many posts, and rank 0 for so many messages. */
inline wait(count) {
    do
    :: atomic {
           ended < THREADS;
           if :: !QUESTION_READ_AFTER_LOOKING -> load(question, QUESTION, HEAR) :: else fi
       }
       if :: me -> load(found, POSTS, ACQUIRE) :: else -> found = arrived fi;
       if :: found >= count -> break :: else fi;
       if :: QUESTION_READ_AFTER_LOOKING -> load(question, QUESTION, HEAR) :: else fi;
       if
       :: NEWEST(EPOCH(me)) % 2 == 0 ->
           if :: NEWEST(BALANCE(me)) != balance -> store(BALANCE(me), balance, RELAXED) :: else fi;
           store(EPOCH(me), NEWEST(EPOCH(me)) + 1, PUBLISH)
       :: else
       fi;
       if :: NEWEST(ANSWERED(me)) != question -> store(ANSWERED(me), question, SEQ_CST) :: else fi;
       atomic { question = 0; found = 0 }
    od;
    atomic { question = 0; found = 0 }
    withdraw()
}

active proctype rank0() {
    byte me = 0, question, found;
    short balance;
    START;
    store(POSTS, 1, RELEASE);
    wait(1);
    if :: !POST_FORGOTTEN -> store(POSTS, 2, RELEASE) :: else fi;
    balance--;
    wait(2)
}

active proctype rank1() {
    byte me = 1, question, found;
    short balance;
    START;
    wait(1);
    atomic { sent++; balance++ }
    wait(2);
    sent++
}

active proctype network() {
end:
    do :: d_step { arrived < sent -> arrived++ } od
}

/* Adds a rank's statement to the tally. Epochs end up as 0 unless it is stalled. */
inline add_statement(rank) {
    load(epoch, EPOCH(rank), SEQ_CST);
    if
    :: epoch % 2 ->
        atomic { load(seen, ANSWERED(rank), SEQ_CST); answers = answers + seen; seen = 0 }
        atomic { load(seen, BALANCE(rank), RELAXED); balance = balance + seen; seen = epoch }
        fence(SEQ_CST);
        if :: !EPOCH_NOT_READ_AGAIN -> load(seen, EPOCH(rank), SEQ_CST) :: else fi;
        d_step { epochs = (seen == epoch -> epochs + epoch : 0); seen = 0; epoch = 0 }
    :: else -> d_step { epochs = 0; epoch = 0 }
    fi
}

inline tally() {
    d_step { epochs = 0; answers = 0; balance = 0 }
    add_statement(0);
    if :: epochs -> add_statement(1) :: else fi
}

/* One attempt at a proof, from any two tallies. */
active proctype agent() {
    byte me = 2, epoch, epochs, asked_epochs, answers;
    short seen, balance;
    START;
    tally();
    if
    :: epochs && (!balance || BALANCE_IGNORED) ->
        asked_epochs = epochs;
        update(seen, QUESTION, 1, SEQ_CST);
        tally();
        assert(!epochs || (epochs != asked_epochs && !EPOCHS_NOT_COMPARED) ||
               (answers < 2 && !NO_QUESTION))
    :: else
    fi;
    ended = THREADS /* nothing is left to check, so the ranks stop too */
}
