/* fetch.h - completes a large receive whose sender has gone off to compute, by reading the sender's
 * memory. That is slower than two cores copying together, so it starts only when all is quiet. */
#pragma once

#include "msg/receive.h"

/* Takes note of a receive that is about to accept an offer. True: it needs no help from the sender,
 * since the data is this process's own, or is being read by RDMA with the offer's key. */
bool fetch_consider(struct receive *receive, uint64_t key);

bool fetch_is_pending(void);

/* The wait routine calls the first when a poll got something done, and the second when it did not.
 * That returns whether it fetched anything. */
void fetch_note_traffic(void);
bool fetch_stalled(void);
