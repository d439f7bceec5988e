/* Any nested datatype, sent in any mode, arrives in any other layout of the same signature.
 * Ranks: 1 2 5 */
#include "trial.h"

enum sending { ISEND, ISSEND, IBSEND, SEND_INIT, SEND_PACKED, SENDINGS };
enum receiving { RECV, RECV_INIT, MRECV, RECV_PACKED, RECEIVINGS };

struct route {
    MPI_Comm comm;
    int to, from, tag;
};

/* Gives memory to free once the request is complete. */
static void *start_send(enum sending mode, const struct side *out, struct route route,
                        MPI_Request *request) {
    int count = out->counts[0], size = 0, position = 0;
    MPI_Datatype type = out->types[0];
    MPI_Pack_size(count, type, route.comm, &size);
    void *space = check_allocate(size + MPI_BSEND_OVERHEAD, 1);
    if (mode == IBSEND)
        MPI_Buffer_attach(space, size + MPI_BSEND_OVERHEAD);
    if (mode == SEND_PACKED) {
        MPI_Pack(out->buffer, count, type, space, size, &position, route.comm);
        MPI_Isend(space, position, MPI_PACKED, route.to, route.tag, route.comm, request);
        return space;
    }
    __typeof__(MPI_Isend) *calls[] = {MPI_Isend, MPI_Issend, MPI_Ibsend, MPI_Send_init};
    calls[mode](out->buffer, count, type, route.to, route.tag, route.comm, request);
    if (mode == SEND_INIT)
        MPI_Start(request);
    return space;
}

static void receive(enum receiving mode, struct side *in, struct route route, MPI_Status *status) {
    MPI_Request request;
    MPI_Message message;
    if (mode == RECV) {
        MPI_Recv(in->buffer, in->counts[0], in->types[0], route.from, route.tag, route.comm,
                 status);
    } else if (mode == RECV_INIT) {
        MPI_Recv_init(in->buffer, in->counts[0], in->types[0], route.from, MPI_ANY_TAG, route.comm,
                      &request);
        MPI_Start(&request);
        MPI_Wait(&request, status);
        MPI_Request_free(&request);
    } else if (mode == MRECV) {
        MPI_Mprobe(MPI_ANY_SOURCE, route.tag, route.comm, &message, status);
        MPI_Mrecv(in->buffer, in->counts[0], in->types[0], &message, status);
    } else {
        int size = 0, position = 0;
        MPI_Probe(route.from, route.tag, route.comm, status);
        MPI_Get_count(status, MPI_PACKED, &size);
        void *packed = check_allocate(size, 1);
        MPI_Recv(packed, size, MPI_PACKED, route.from, route.tag, route.comm, status);
        MPI_Unpack(packed, size, &position, in->buffer, (int)(size / in->shapes[0].size),
                   in->types[0], route.comm);
        free(packed);
    }
}

static void exchange_apart(struct dice *dice, struct side *out, struct side *in, struct route route,
                           MPI_Status *status) {
    MPI_Request request;
    enum sending mode = roll(dice, SENDINGS);
    void *space = start_send(mode, out, route, &request);
    receive(roll(dice, RECEIVINGS), in, route, status);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (mode == SEND_INIT)
        MPI_Request_free(&request);
    if (mode == IBSEND)
        MPI_Buffer_detach(&space, &(int){0});
    free(space);
}

/* The receive is posted before the message leaves. */
static void exchange_posted(struct dice *dice, struct side *out, struct side *in,
                            struct route route, MPI_Status *status) {
    MPI_Request request;
    __typeof__(MPI_Send) *calls[] = {MPI_Send, MPI_Ssend, MPI_Rsend};
    MPI_Irecv(in->buffer, in->counts[0], in->types[0], route.from, route.tag, route.comm, &request);
    MPI_Barrier(route.comm);
    calls[roll(dice, COUNT_OF(calls))](out->buffer, out->counts[0], out->types[0], route.to,
                                       route.tag, route.comm);
    MPI_Wait(&request, status);
}

static void exchange(struct trial *trial, struct side *out, struct side *in, struct route route,
                     MPI_Status *status) {
    if (!roll(&trial->shared, 3))
        exchange_posted(&trial->own, out, in, route, status);
    else if (roll(&trial->own, 4))
        exchange_apart(&trial->own, out, in, route, status);
    else
        MPI_Sendrecv(out->buffer, out->counts[0], out->types[0], route.to, route.tag, in->buffer,
                     in->counts[0], in->types[0], route.from, route.tag, route.comm, status);
}

static void shift(struct trial *trial) {
    const struct team *team = trial->team;
    struct route route = {team->comm, .tag = roll(&trial->shared, 30000)};
    int distance = roll(&trial->shared, team->size);
    route.to = (team->rank + distance) % team->size;
    route.from = (team->rank + team->size - distance) % team->size;
    if (team->is_inter && team->rank >= team->peers) {
        if (!roll(&trial->shared, 3)) /* as exchange does */
            MPI_Barrier(team->comm);
        return;
    }
    if (team->is_inter)
        route.to = route.from = team->rank;

    struct side out, in;
    int room = trial->bundles + roll(&trial->own, 2), count = 0;
    side_make(&out, &trial->own, &trial->unit, 1, &trial->bundles, DENSE);
    side_make(&in, &trial->own, &trial->unit, 1, &room, DENSE);
    side_expect(&out, 0, own_id(team));
    side_load(&out);
    for (long byte = 0; byte < side_bytes(&out, 0); byte++)
        *side_byte(&in, 0, byte) = content(peer_id(team, route.from), byte);

    MPI_Status status;
    exchange(trial, &out, &in, route, &status);
    side_check(&in);
    side_check(&out);
    MPI_Get_count(&status, trial->unit.type, &count);
    CHECK_EQUAL(count, trial->bundles * MOST_BLOCKS);
    CHECK(status.MPI_SOURCE == route.from && status.MPI_TAG == route.tag);
    side_free(&out);
    side_free(&in);
}

int main(void) {
    return run_trials(shift, 300);
}
