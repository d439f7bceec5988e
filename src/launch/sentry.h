/* sentry.h - an agent's part in diagnosis. A few times a second it sums up its ranks' statements
 * (job/statement.h), and tells the root when that sum changes. */
#pragma once

#include "job/statement.h"
#include "launch/message.h"

/* The body of MESSAGE_TALLY. All zeros unless every rank of the host is stalled or gone. */
struct tally {
    uint64_t epochs; /* their sum, which grows whenever any rank does anything */
    struct balance balance;
    uint32_t doubts;
    int32_t generation;
    int32_t waiting; /* ranks that are not gone */
    int32_t round;   /* the last MESSAGE_QUESTION, if all of those have answered it; else 0 */
};

/* Call it when the ranks begin to start, and when the last of them has ended. */
void sentry_start(void);
void sentry_stop(void);

/* Carries out MESSAGE_QUESTION, MESSAGE_INSPECT and MESSAGE_HOLD. */
void sentry_obey(const struct message *order);
