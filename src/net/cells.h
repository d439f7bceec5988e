/* cells.h - the registered buffers in which messages leave and arrive over libfabric. Those for
 * receiving are all posted at the start. Those for sending grow in number with the traffic. Where
 * little memory may be locked, cells are few and small. */
#pragma once

#include "net/endpoint.h"
#include "net/peer.h"

enum { SMALLEST_CELL = 1 << 10 };

struct cell {
    struct operation operation;
    struct cell *next;
    char *bytes;
    void *descriptor;
    /* While it is being sent: */
    struct peer *peer;
    struct iovec parts[2];
    bool has_left;
    struct transfer *transfer; /* that is finished once this and earlier cells have left */
};

extern int64_t cell_size;

/* Needs the endpoint. After a failure, or when the endpoint is closed, call cells_stop. */
enum error cells_start(void);
void cells_stop(void);

/* A cell to send from, or NULL while all are in use. */
struct cell *cells_take(void);
void cells_give(struct cell *cell);

/* A received cell is posted again only by the next cells_post, when nobody is waiting for us. */
void cells_spend(struct cell *cell);
void cells_post(void);
