#include "launch/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "launch/loop.h"

#define MARKER "\n\x01muster agent "
enum {
    HEADER_SIZE = offsetof(struct message, body),
    MAX_BODY_SIZE = 1 << 30,
    MAX_VERSION_SIZE = 64,
    READ_SIZE = 128 << 10,
    BEATS_PER_SECOND = 2,
};

struct channel {
    int input, output;
    struct channel_events events;
    void *owner;
    struct evbuffer *incoming, *outgoing;
    struct seal seal;
    struct evbuffer *sealed_in, *sealed_out; /* NULL unless it is sealed */
    struct event *readable, *writable, *beat;
    bool awaits_marker, awaits_first_word, is_closed;
    /* Beats are counted, not seconds, so that time in which we were suspended does not count. */
    int64_t silent_beats, patience;
    void (*sent)(void);
};

void channel_close(struct channel *channel) {
    if (channel->is_closed)
        return;
    channel->is_closed = true;
    loop_forget(&channel->readable);
    loop_forget(&channel->writable);
    loop_forget(&channel->beat);
    if (channel->sealed_in) /* the front has the socket too */
        shutdown(channel->input, SHUT_RDWR);
    close(channel->input);
    if (channel->output != channel->input)
        close(channel->output);
}

static void end(struct channel *channel, enum channel_end reason) {
    channel_close(channel);
    channel->events.ended(channel->owner, reason);
}

/* The bytes to write next, as they go on the wire. Sealing copies, so it keeps just ahead. */
static struct evbuffer *seal_outgoing(struct channel *channel) {
    if (!channel->sealed_out)
        return channel->outgoing;
    size_t size = (size_t)min64(evbuffer_get_length(channel->outgoing), READ_SIZE);
    if (size && !evbuffer_get_length(channel->sealed_out)) {
        uint8_t *record = memory_allocate(size + SEAL_OVERHEAD);
        static char plain[READ_SIZE];
        evbuffer_remove(channel->outgoing, plain, size);
        seal_wrap(&channel->seal, plain, (uint32_t)size, record);
        evbuffer_add(channel->sealed_out, record, size + SEAL_OVERHEAD);
        free(record);
    }
    return channel->sealed_out;
}

/* Moves whole records' content to incoming. False for one that the other end did not seal. */
static bool unseal_incoming(struct channel *channel) {
    for (uint32_t size; evbuffer_copyout(channel->sealed_in, &size, SEAL_HEAD) == SEAL_HEAD;) {
        uint8_t *record = evbuffer_pullup(channel->sealed_in, (ssize_t)size + SEAL_OVERHEAD);
        if (!record)
            return size <= READ_SIZE;
        if (!seal_unwrap(&channel->seal, record, size))
            return false;
        evbuffer_add(channel->incoming, record + SEAL_HEAD, size);
        evbuffer_drain(channel->sealed_in, (size_t)size + SEAL_OVERHEAD);
    }
    return true;
}

/* When writing fails, reading soon finds the end, after any last words of the other side. */
static void flush(void *argument) {
    struct channel *channel = argument;
    struct evbuffer *bytes = seal_outgoing(channel);
    if (evbuffer_write(bytes, channel->output) < 0 && errno != EAGAIN)
        evbuffer_drain(bytes, SIZE_MAX);
    if (evbuffer_get_length(bytes) || evbuffer_get_length(channel->outgoing)) {
        event_add(channel->writable, NULL);
        return;
    }
    event_del(channel->writable);
    if (channel->sent)
        channel->sent();
}

void channel_send_shared(struct channel *channel, const struct message *message,
                         struct evbuffer *body) {
    if (channel->is_closed)
        return;
    bool was_empty = !evbuffer_get_length(channel->outgoing);
    evbuffer_add(channel->outgoing, message, HEADER_SIZE);
    if (body)
        evbuffer_add_buffer_reference(channel->outgoing, body);
    else if (message->size)
        evbuffer_add(channel->outgoing, message->body, message->size);
    if (was_empty) /* what else this turn of the loop sends goes in the same write */
        event_active(channel->writable, EV_WRITE, 0);
}

void channel_send(struct channel *channel, const struct message *message) {
    channel_send_shared(channel, message, NULL);
}

void channel_when_sent(struct channel *channel, void (*sent)(void)) {
    channel->sent = sent;
    flush(channel);
}

static void beat(void *argument) {
    struct channel *channel = argument;
    if (channel->patience && ++channel->silent_beats > channel->patience * BEATS_PER_SECOND) {
        end(channel, CHANNEL_SILENT);
        return;
    }
    channel_send(channel, &(struct message){.type = MESSAGE_HEARTBEAT});
    loop_after(channel->beat, 1000 / BEATS_PER_SECOND);
}

void channel_set_patience(struct channel *channel, int seconds) {
    channel->patience = seconds;
}

/* mpiexec may be silent for as long as it likes before its first word. Until then the kernel looks
 * for a lost host, and we send no heartbeats, which would fill the connection. 0 stops that. */
static void leave_watch_to_kernel(const struct channel *channel, int64_t patience) {
    int seconds = (int)min64(patience, INT16_MAX);
    int pause = (int)max64(seconds / 4, 1);
    setsockopt(channel->input, IPPROTO_TCP, TCP_KEEPIDLE, &pause, sizeof pause);
    setsockopt(channel->input, IPPROTO_TCP, TCP_KEEPINTVL, &pause, sizeof pause);
    setsockopt(channel->input, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){seconds * 1000}, sizeof(int));
    setsockopt(channel->input, SOL_SOCKET, SO_KEEPALIVE, &seconds, sizeof seconds);
}

static void find_marker(struct channel *channel) {
    size_t length = evbuffer_get_length(channel->incoming);
    const char *text = (const char *)evbuffer_pullup(channel->incoming, -1);
    const char *marker = memmem(text, length, MARKER, strlen(MARKER));
    const char *start = marker ? marker + strlen(MARKER) : NULL;
    const char *newline = marker ? memchr(start, '\n', (size_t)(text + length - start)) : NULL;
    if (!newline) {
        size_t kept = strlen(MARKER) + MAX_VERSION_SIZE;
        evbuffer_drain(channel->incoming, length > kept ? length - kept : 0);
        return;
    }
    char version[MAX_VERSION_SIZE];
    snprintf(version, sizeof version, "%.*s", (int)(newline - start), start);
    evbuffer_drain(channel->incoming, (size_t)(newline + 1 - text));
    channel->awaits_marker = false;
    loop_after(channel->beat, 1000 / BEATS_PER_SECOND);
    channel->events.greeted(channel->owner, version);
}

static bool deliver_one(struct channel *channel) {
    struct message message;
    if (evbuffer_copyout(channel->incoming, &message, HEADER_SIZE) < HEADER_SIZE)
        return false;
    if (message.type > MESSAGE_END || message.stream >= STREAM_COUNT ||
        message.size > MAX_BODY_SIZE) {
        end(channel, CHANNEL_GARBLED);
        return false;
    }
    size_t size = HEADER_SIZE + (size_t)message.size;
    if (evbuffer_get_length(channel->incoming) < size)
        return false;
    message.body = evbuffer_pullup(channel->incoming, (ssize_t)size) + HEADER_SIZE;
    if (message.type != MESSAGE_HEARTBEAT)
        channel->events.received(channel->owner, &message);
    evbuffer_drain(channel->incoming, size);
    return true;
}

static void receive(void *argument) {
    static char bytes[READ_SIZE]; /* evbuffer_read would take 4 KiB at a time */
    struct channel *channel = argument;
    ssize_t size = read(channel->input, bytes, sizeof bytes);
    if (size < 0 && errno == EAGAIN)
        return;
    if (size <= 0) {
        end(channel, CHANNEL_CLOSED);
        return;
    }
    evbuffer_add(channel->sealed_in ? channel->sealed_in : channel->incoming, bytes, (size_t)size);
    if (channel->sealed_in && !unseal_incoming(channel)) {
        end(channel, CHANNEL_GARBLED);
        return;
    }
    channel->silent_beats = 0;
    if (channel->awaits_first_word) {
        channel->awaits_first_word = false;
        leave_watch_to_kernel(channel, 0);
        loop_after(channel->beat, 1000 / BEATS_PER_SECOND);
    }
    if (channel->awaits_marker)
        find_marker(channel);
    while (!channel->awaits_marker && !channel->is_closed && deliver_one(channel))
        continue;
}

static struct channel *create(int input, int output, const struct seal *seal,
                              const struct channel_events *events, void *owner) {
    struct channel *channel = memory_allocate(sizeof *channel);
    *channel = (struct channel){.input = input,
                                .output = output,
                                .events = *events,
                                .owner = owner,
                                .incoming = evbuffer_new(),
                                .outgoing = evbuffer_new(),
                                .readable = loop_reader(input, receive, channel),
                                .writable = loop_writer(output, flush, channel),
                                .beat = loop_timer(beat, channel),
                                .awaits_marker = events->greeted != NULL,
                                .patience = setting_number(SETTING_HOST_TIMEOUT)};
    if (seal) {
        channel->seal = *seal;
        channel->sealed_in = evbuffer_new();
        channel->sealed_out = evbuffer_new();
    }
    fcntl(input, F_SETFL, O_NONBLOCK);
    fcntl(output, F_SETFL, O_NONBLOCK);
    event_add(channel->readable, NULL);
    if (!channel->awaits_marker) {
        evbuffer_add_printf(channel->outgoing, MARKER "%s\n", MUSTER_VERSION);
        flush(channel);
        channel->awaits_first_word = seal != NULL;
        if (seal)
            leave_watch_to_kernel(channel, channel->patience);
        else
            loop_after(channel->beat, 1000 / BEATS_PER_SECOND);
    }
    return channel;
}

struct channel *channel_open(int input, int output, const struct channel_events *events,
                             void *owner) {
    return create(input, output, NULL, events, owner);
}

struct channel *channel_open_sealed(const struct gate_link *link,
                                    const struct channel_events *events, void *owner) {
    return create(link->fd, link->fd, &link->seal, events, owner);
}
