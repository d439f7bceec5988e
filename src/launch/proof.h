/* proof.h - decides from the hosts' tallies whether a job is deadlocked. It does no I/O.
 *
 * When all ranks are stalled and no message is on its way, each is asked to look for work once
 * more. If all answer with the epochs that they had before, there was a moment at which none of
 * them was at work, and each has found nothing to do after that moment. Nothing can then ever
 * happen again, unless there are doubts. */
#pragma once

#include "launch/sentry.h"

struct proof {
    int host_count;
    struct tally *tallies; /* by host; all zeros at first */
    int still_hosts, answered_hosts;
    int round;
    bool is_asking; /* no tally has changed since that round was called for */
    uint32_t doubts;
};

enum proof_step {
    PROOF_OPEN,
    PROOF_ASK,      /* send MESSAGE_QUESTION with the round */
    PROOF_COMPLETE, /* but for the doubts */
};

enum proof_step proof_hear(struct proof *proof, int host, const struct tally *tally);
