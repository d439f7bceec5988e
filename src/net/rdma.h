/* rdma.h - reads and writes the memory of a peer on the fabric, without its help where the adapter
 * can. Accesses are ordered neither among themselves nor with packets. The caller holds the library
 * lock. */
#pragma once

#include "net/endpoint.h"
#include "net/peer.h"

/* Whether this process can let peers at its memory; whether it can reach this peer's now. */
static inline bool rdma_exists(void) {
    return endpoint.has_rdma;
}
bool rdma_reaches(const struct peer *peer);

/* Whether data lies in one piece of memory that the provider can work on. */
bool rdma_takes(const struct buffer *data);

/* Lets peers read, and perhaps write, all of data until endpoint_unregister. NULL: that cannot be,
 * since the provider does not take it or could not register it. */
struct registration *rdma_expose(const struct buffer *data, bool is_writable);

struct rdma_access {
    struct peer *peer;
    bool writes;
    struct buffer local;
    int64_t length;
    struct remote remote;
    /* Called by a later poll, when the data is in place. */
    void (*finished)(void *owner, void *detail);
    void *owner, *detail;
};

/* False, with nothing done: the data must go in packets. */
bool rdma_start(const struct rdma_access *access);

/* For the transport. */
void rdma_on_complete(struct operation *operation, bool failed);
void rdma_retry(void);
extern int rdma_under_way;
