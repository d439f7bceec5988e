#include "job/gate.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/memory.h"
#include "job/socket.h"

#define CONNECT_TIME (250 * MILLISECONDS)
#define ANSWER_TIME (2 * SECONDS)

/* Past this many callers that have shown no pass, the oldest goes. If it was one of ours, it calls
 * again. One that has been challenged would not: it sends its proof, and takes the link for made.
 */
enum { UNKNOWN_LIMIT = 128 };

enum purpose { FOR_GATE, FOR_CALLER, FOR_SEAL };

struct challenge {
    uint8_t nonce[16];
    uint8_t signature[crypto_auth_hmacsha256_BYTES];
};

struct caller {
    struct caller *prev, *next;
    int fd;
    bool was_challenged;
    size_t held;
    char bytes[GATE_ENVELOPE_SIZE];
    struct gate_pass pass;
    struct challenge challenge;
};

struct gate {
    int listener, poller;
    const struct gate_envelope *envelope;
    struct caller *callers; /* the oldest first */
    int unknown_count;
};

static uint8_t *derive(const struct gate_pass *pass, const struct challenge *challenge,
                       enum purpose purpose, uint8_t result[crypto_auth_hmacsha256_BYTES]) {
    uint8_t input[sizeof challenge->nonce + 1] = {purpose};
    memcpy(input + 1, challenge->nonce, sizeof challenge->nonce);
    crypto_auth_hmacsha256(result, input, sizeof input, pass->key);
    return result;
}

static bool is_derived(const struct gate_pass *pass, const struct challenge *challenge,
                       enum purpose purpose, const void *claimed) {
    uint8_t right[crypto_auth_hmacsha256_BYTES];
    return crypto_verify_32(derive(pass, challenge, purpose, right), claimed) == 0;
}

static struct gate_link link_of(int fd, const struct gate_pass *pass,
                                const struct challenge *challenge, bool is_caller) {
    struct gate_link link = {fd, {.is_caller = is_caller}};
    derive(pass, challenge, FOR_SEAL, link.seal.key);
    return link;
}

static void send_at_once(int fd) {
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

static bool watch(const struct gate *gate, int fd, struct caller *caller) {
    return epoll_ctl(gate->poller, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {caller}}) ==
           0;
}

/* Returns its connection. */
static int forget(struct gate *gate, struct caller *caller) {
    int fd = caller->fd;
    epoll_ctl(gate->poller, EPOLL_CTL_DEL, fd, NULL);
    DL_DELETE(gate->callers, caller);
    gate->unknown_count -= !caller->was_challenged;
    free(caller);
    return fd;
}

struct gate *gate_open(int listener, const struct gate_envelope *envelope) {
    struct gate gate = {listener, epoll_create1(EPOLL_CLOEXEC), envelope, NULL, 0};
    if (gate.poller >= 0 && watch(&gate, listener, NULL))
        return memory_duplicate(&gate, sizeof gate);
    close(listener);
    if (gate.poller >= 0)
        close(gate.poller);
    return NULL;
}

void gate_close(struct gate *gate) {
    while (gate->callers)
        close(forget(gate, gate->callers));
    close(gate->listener);
    close(gate->poller);
    free(gate);
}

int gate_fd(const struct gate *gate) {
    return gate->poller;
}

static void drop_oldest_unknown(struct gate *gate) {
    struct caller *caller;
    DL_SEARCH_SCALAR(gate->callers, caller, was_challenged, false);
    if (caller)
        close(forget(gate, caller));
}

static void accept_caller(struct gate *gate) {
    int fd = accept4(gate->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0) {
        if (errno == EMFILE)
            drop_oldest_unknown(gate);
        return;
    }
    struct caller *caller = memory_zeroed(1, sizeof *caller);
    caller->fd = fd;
    send_at_once(fd);
    DL_APPEND(gate->callers, caller);
    gate->unknown_count++;
    watch(gate, fd, caller);
    if (gate->unknown_count > UNKNOWN_LIMIT)
        drop_oldest_unknown(gate);
}

/* Each call draws a new key. A recorded envelope could otherwise use up our descriptors. */
static bool is_replayed(const struct gate *gate, const struct caller *newcomer) {
    for (const struct caller *each = gate->callers; each; each = each->next)
        if (each != newcomer && each->was_challenged &&
            crypto_verify_32(each->pass.key, newcomer->pass.key) == 0)
            return true;
    return false;
}

static bool send_challenge(struct gate *gate, struct caller *caller) {
    struct challenge *challenge = &caller->challenge;
    gate->unknown_count--;
    caller->was_challenged = true;
    caller->held = 0;
    if (!gate->envelope->open(caller->bytes, &caller->pass) || is_replayed(gate, caller) ||
        getentropy(challenge->nonce, sizeof challenge->nonce))
        return false;
    derive(&caller->pass, challenge, FOR_GATE, challenge->signature);
    return socket_send(caller->fd, challenge, sizeof *challenge, 0);
}

/* True once it is proven. One that cannot be is sent away. */
static bool hear(struct gate *gate, struct caller *caller) {
    size_t wanted = caller->was_challenged ? crypto_auth_hmacsha256_BYTES : GATE_ENVELOPE_SIZE;
    ssize_t got = recv(caller->fd, caller->bytes + caller->held, wanted - caller->held, 0);
    if ((got < 0 && errno == EAGAIN) || (got > 0 && (caller->held += (size_t)got) < wanted))
        return false;
    if (got > 0 && caller->was_challenged &&
        is_derived(&caller->pass, &caller->challenge, FOR_CALLER, caller->bytes))
        return true;
    if (got <= 0 || caller->was_challenged || !send_challenge(gate, caller))
        close(forget(gate, caller));
    return false;
}

bool gate_admit(struct gate *gate, struct gate_link *link, char note[GATE_NOTE_SIZE]) {
    struct epoll_event event;
    if (epoll_wait(gate->poller, &event, 1, 0) != 1)
        return false;
    struct caller *caller = event.data.ptr;
    if (!caller)
        accept_caller(gate);
    if (!caller || !hear(gate, caller))
        return false;
    *link = link_of(caller->fd, &caller->pass, &caller->challenge, false);
    snprintf(note, GATE_NOTE_SIZE, "%.*s", GATE_NOTE_SIZE - 1, caller->pass.note);
    forget(gate, caller);
    return true;
}

static bool introduce(int fd, const struct gate_envelope *envelope, const char *note,
                      int64_t deadline, struct gate_link *link) {
    struct gate_pass pass = {.note = ""};
    struct challenge challenge;
    char closed[GATE_ENVELOPE_SIZE] = "";
    uint8_t proof[crypto_auth_hmacsha256_BYTES];
    snprintf(pass.note, sizeof pass.note, "%s", note);
    send_at_once(fd);
    if (getentropy(pass.key, sizeof pass.key) || !envelope->close(&pass, closed) ||
        !socket_send(fd, closed, sizeof closed, deadline) ||
        !socket_receive(fd, &challenge, sizeof challenge, deadline))
        return false;
    errno = EPROTO;
    *link = link_of(fd, &pass, &challenge, true);
    return is_derived(&pass, &challenge, FOR_GATE, challenge.signature) &&
           socket_send(fd, derive(&pass, &challenge, FOR_CALLER, proof), sizeof proof, deadline);
}

bool gate_call(const struct card *card, int port, const struct gate_envelope *envelope,
               const char *note, int64_t start, struct gate_link *link) {
    int64_t extra = (clock_now() - start) / 8;
    int cause = EHOSTUNREACH;
    for (uint32_t i = 0; i < card->address_count; i++) {
        int fd = socket_connect(card->addresses[i].bytes, port, clock_now() + CONNECT_TIME + extra);
        if (fd >= 0 && introduce(fd, envelope, note, clock_now() + ANSWER_TIME + extra, link))
            return true;
        cause = i == 0 || fd >= 0 ? errno : cause;
        if (fd >= 0)
            close(fd);
    }
    errno = cause;
    return false;
}
