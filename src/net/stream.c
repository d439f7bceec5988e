#include "net/stream.h"

#include <errno.h>
#include <sys/socket.h>

#include "base/inject.h"
#include "base/numbers.h"

enum {
    COPY_LIMIT = 8 << 10, /* a longer payload is not worth staging */
    FIRST_READ = 40 << 10,
    MOST_PARTS = 64,
};

/* Handlers send while they read, so each direction has its own. */
static char out_stage[STREAM_STAGE], in_stage[STREAM_STAGE];

uint64_t stream_bytes_written, stream_bytes_read;

struct gather {
    struct iovec parts[MOST_PARTS];
    size_t count;
    int64_t staged;
};

static void add_part(struct gather *gather, char *bytes, int64_t length) {
    struct iovec *last = &gather->parts[gather->count ? gather->count - 1 : 0];
    if (gather->count && (char *)last->iov_base + last->iov_len == bytes)
        last->iov_len += (size_t)length;
    else
        gather->parts[gather->count++] = (struct iovec){bytes, (size_t)length};
}

static char *stage(struct gather *gather, int64_t length) {
    char *room = out_stage + gather->staged;
    add_part(gather, room, length);
    gather->staged += length;
    return room;
}

/* Adds what is left of a packet, and returns whether all of that fitted. */
static bool gather_packet(struct gather *gather, const struct transfer *transfer,
                          size_t frame_sent) {
    int64_t left = transfer->end - transfer->position;
    int64_t frame_left = (int64_t)(sizeof(struct frame) - frame_sent);
    if (gather->count + 2 > MOST_PARTS || gather->staged + frame_left >= STREAM_STAGE)
        return false;
    struct frame frame = {(uint32_t)left, transfer->header};
    if (frame_left)
        memcpy(stage(gather, frame_left), (char *)&frame + frame_sent, (size_t)frame_left);
    if (left > COPY_LIMIT && !transfer->data.type) {
        add_part(gather, transfer->data.address + transfer->position, left);
        return true;
    }
    int64_t length = min64(left, STREAM_STAGE - gather->staged);
    if (length)
        buffer_read(&transfer->data, transfer->position, stage(gather, length), length);
    return length == left;
}

/* Credits the bytes that the socket took to the packets at the front of the backlog. */
static void advance(struct peer *peer, int64_t written) {
    struct tcp_link *link = peer->tcp;
    while (written && peer->backlog) {
        struct transfer *transfer = peer->backlog;
        int64_t of_frame = min64(written, (int64_t)(sizeof(struct frame) - link->frame_sent));
        int64_t of_payload = min64(written - of_frame, transfer->end - transfer->position);
        link->frame_sent += (size_t)of_frame;
        transfer->position += of_payload;
        written -= of_frame + of_payload;
        peer->backlog_started = true;
        if (link->frame_sent == sizeof(struct frame) && transfer->position == transfer->end) {
            link->frame_sent = 0;
            peer_finish_transfer(peer);
        }
    }
}

/* The result for a call that moved nothing. Where a copy would have crashed, the kernel only fails,
 * and the connection lives on. */
static int64_t failure(const char *operation) {
    if (errno == EFAULT)
        error_fatal("check the call's count and datatype, and keep the buffer until it completes",
                    "the buffer of a %s reaches into memory that the program may not use",
                    operation);
    return errno == EAGAIN ? 0 : -1;
}

int64_t stream_write(struct peer *peer) {
    struct gather gather;
    gather.count = 0;
    gather.staged = 0;
    const struct transfer *transfer = peer->backlog;
    for (size_t sent = peer->tcp->frame_sent; transfer && gather_packet(&gather, transfer, sent);
         sent = 0)
        transfer = transfer->next;
    inject_shorten_parts(gather.parts, &gather.count);
    int fd = peer->tcp->out->fd;
    struct msghdr message = {.msg_iov = gather.parts, .msg_iovlen = gather.count};
    ssize_t written = gather.count == 1 ? send(fd, gather.parts[0].iov_base,
                                               gather.parts[0].iov_len, MSG_NOSIGNAL)
                                        : sendmsg(fd, &message, MSG_NOSIGNAL);
    if (written < 0)
        return failure("send");
    stream_bytes_written += (uint64_t)written;
    advance(peer, written);
    return written;
}

int64_t stream_cut(struct peer *peer, const char *bytes, int64_t length, packet_handler *handler) {
    while (length) {
        int64_t used = min64(length, peer->incoming);
        if (used) {
            peer_take_piece(peer, bytes, used);
        } else {
            struct frame frame;
            used = sizeof frame;
            if (length < used)
                break;
            memcpy(&frame, bytes, sizeof frame);
            struct packet_header header = frame.header;
            if (length >= used + frame.length) {
                handler(peer, &header, bytes + used, frame.length);
                used += frame.length;
            } else if (frame.length > PACKET_LENGTH_LIMIT) {
                peer_sent_nonsense(peer);
            } else if (frame.length > SLOT_PAYLOAD) {
                peer_begin_packet(peer, &header, frame.length, handler);
            } else {
                break;
            }
        }
        bytes += used;
        length -= used;
    }
    return length;
}

int64_t stream_read(struct connection *connection, packet_handler *handler) {
    struct peer *peer = connection->peer;
    const struct sink *sink = &peer->sink;
    int64_t held = (int64_t)connection->held;
    int64_t direct = sink->data.type ? 0 : min64(peer->incoming, sink->data.size - sink->position);
    ssize_t got;
    if (direct > COPY_LIMIT) {
        got = recv(connection->fd, sink->data.address + sink->position,
                   (size_t)inject_shorten(direct), 0);
        if (got > 0)
            peer_take_piece(peer, NULL, got);
    } else {
        /* Reading far past a frame would stage a payload that could have gone straight. */
        int64_t room = min64(STREAM_STAGE - held, peer->incoming + FIRST_READ);
        got = recv(connection->fd, in_stage + held, (size_t)inject_shorten(room), 0);
        if (got > 0) {
            memcpy(in_stage, connection->unfinished, (size_t)held);
            int64_t left = stream_cut(peer, in_stage, held + got, handler);
            memcpy(connection->unfinished, in_stage + held + got - left, (size_t)left);
            connection->held = (size_t)left;
        }
    }
    stream_bytes_read += (uint64_t)max64(got, 0);
    if (got == 0)
        errno = ECONNRESET;
    return got > 0 ? got : failure("receive");
}
