/* handshake.h - the three messages that open a TCP connection between ranks. Each proves that its
 * sender knows the job's secret, and the last two cannot be replayed. This module does no I/O.
 *
 *     dialler: hello  ->
 *                     <-  answer, with a verdict
 *     dialler: proof  ->  data follows at once */
#pragma once

#include "job/segment.h"

enum { HANDSHAKE_NONCE = 16, HANDSHAKE_TAG = 32 };

struct handshake_hello {
    uint64_t job;
    int32_t generation, from, to;
    uint32_t insisting; /* the dialler has been told to wait, and no connection came */
    uint8_t nonce[HANDSHAKE_NONCE];
    uint8_t tag[HANDSHAKE_TAG];
};

enum handshake_verdict {
    HANDSHAKE_WELCOME,
    HANDSHAKE_WAIT,  /* the other side is dialling too, and its connection is the one to use */
    HANDSHAKE_LATER, /* a program of another generation holds the port */
};

struct handshake_answer {
    uint32_t verdict;
    uint8_t nonce[HANDSHAKE_NONCE];
    uint8_t tag[HANDSHAKE_TAG];
};

struct handshake_proof {
    uint8_t tag[HANDSHAKE_TAG];
};

/* What has been said on one connection. Each side fills in the parts in turn. */
struct handshake {
    struct handshake_hello hello;
    struct handshake_answer answer;
    struct handshake_proof proof;
};

void handshake_make_hello(struct handshake *handshake, const struct job_plan *plan, int from,
                          int to, bool insisting);
void handshake_make_answer(struct handshake *handshake, const struct job_plan *plan,
                           enum handshake_verdict verdict);
void handshake_make_proof(struct handshake *handshake, const struct job_plan *plan);

/* True when it comes from a rank of this job and is meant for the rank self. */
bool handshake_check_hello(const struct handshake *handshake, const struct job_plan *plan,
                           int self);
bool handshake_check_answer(const struct handshake *handshake, const struct job_plan *plan);
bool handshake_check_proof(const struct handshake *handshake, const struct job_plan *plan);

/* Fills a few bytes with randomness fit for a secret, or ends the job. */
void handshake_draw(void *bytes, size_t size);
