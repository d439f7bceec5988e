/* watch.h - what the entry points tell --check (check.h) and --profile (profile.h).
 * generator/watch.py writes the calls. They come with the library lock held, and after the
 * arguments have been checked. They lie beneath the PMPI names, so they see every language and
 * disturb no user's tool. */
#pragma once

#include "base/lock.h"
#include "coll/coll.h"
#include "comm/comm.h"
#include "msg/msg.h"
#include "type/digest.h"

extern bool watch_is_on;

/* For the hot calls. Watching turns the library lock on, so this test merges with that of
 * lock_enter, and a program that is not watched takes no branch for it. */
static ALWAYS_INLINE bool watch_diverts(void) {
    return unlikely(lock_enabled) && unlikely(watch_is_on);
}

/* Follows the settings, once this process has joined its job. Further calls do nothing. */
void watch_start(void);

/* In MPI_Finalize: the last checks, and the profile's report. Collective over the world. */
void watch_stop(void);

enum { WATCH_NAME_SIZE = 48 };

/* So many elements of a datatype, as plain bytes that another rank can compare and describe. */
struct payload {
    struct digest digest;
    int64_t count;
    char type_name[WATCH_NAME_SIZE]; /* empty when there is no data to compare */
};

/* One call, between watch_enter and watch_leave. */
struct visit {
    const char *function;
    int64_t start;
    int64_t bytes;            /* that this rank hands over */
    int process;              /* to which a message or an access goes; negative for none */
    struct envelope envelope; /* of the receive, or else of the send; no context for neither */
    bool receives;
    struct payload unit; /* the shortest piece that repeats in what is received; only if checking */
};

/* Which block of the data that is sent goes to whom. */
enum flow { FLOW_EXCHANGE, FLOW_BROADCAST, FLOW_GATHER, FLOW_ALLGATHER };

/* A call that every rank of a communicator makes. What does not apply is zero. */
struct collective {
    struct comm *comm;
    bool blocks;
    bool has_root;
    int root;
    const struct coll_operands *operands;
    const struct coll_data *sent, *received;
    bool varies; /* a v or w form */
    const struct coll_neighbors *neighbors;
    enum flow flow;
};

void watch_enter(struct visit *visit, const char *function);
void watch_leave(const struct visit *visit, bool succeeded);

/* Before the call's work. */
void watch_send(struct visit *visit, int64_t count, const struct datatype *type,
                const struct envelope *to);
void watch_receive(struct visit *visit, int64_t count, const struct datatype *type,
                   const struct envelope *from);
void watch_access(struct visit *visit, const struct context *context, int rank, int64_t bytes);
void watch_collective(struct visit *visit, const struct collective *call);

/* After it, if it succeeded. *request may be NULL, and may be replaced. */
void watch_received(const struct visit *visit, const struct status *status);
void watch_request(struct visit *visit, struct request **request);
void watch_restart(struct visit *visit, const struct request *request);
