#include "comm/names.h"

#include <errno.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/thread.h"
#include "boot/boot.h"
#include "comm/bond.h"
#include "comm/runtime.h"
#include "comm/world.h"
#include "job/abstract.h"
#include "job/claim.h"
#include "msg/msg.h"
#include "msg/stall.h"
#include "msg/wait.h"
#include "msg/wire.h"
#include "net/contact.h"

enum { PORT_SIZE = 1024 }; /* the largest MPI_MAX_PORT_NAME */

struct digest {
    uint64_t words[2];
};

struct publication {
    int listener;
    char port[PORT_SIZE];
};

static struct digest digest_of(const char *service) {
    uint64_t hash[crypto_hash_sha256_BYTES / sizeof(uint64_t)];
    crypto_hash_sha256((uint8_t *)hash, (const uint8_t *)service, strlen(service));
    return (struct digest){{hash[0], hash[1]}};
}

static const char *socket_name(struct digest service, char name[KEEPER_NAME_SIZE]) {
    snprintf(name, KEEPER_NAME_SIZE, "muster.%u.name.%016" PRIx64 "%016" PRIx64, geteuid(),
             service.words[0], service.words[1]);
    return name;
}

/* Each caller gets the port. One that sends the same port first withdraws the name. */
static void *serve(void *argument) {
    struct publication *publication = argument;
    for (bool withdrawn = false; !withdrawn;) {
        char request[PORT_SIZE] = "";
        int fd = accept4(publication->listener, NULL, NULL, SOCK_CLOEXEC);
        if (fd < 0) { /* out of descriptors, for now */
            usleep(10000);
            continue;
        }
        if (abstract_peer(fd).uid == geteuid() && recv(fd, request, sizeof request - 1, 0) > 0) {
            withdrawn = strcmp(request, publication->port) == 0;
            if (withdrawn) {
                shutdown(publication->listener, SHUT_RDWR); /* a forked child may hold it too */
                close(publication->listener);
            }
            send(fd, publication->port, strlen(publication->port) + 1, MSG_NOSIGNAL);
        }
        close(fd);
    }
    free(publication);
    return NULL;
}

/* Asks the publisher on this host. port is empty when there is none. */
static void ask_here(struct digest service, const char *request, char port[PORT_SIZE]) {
    int fd = abstract_search(socket_name(service, (char[KEEPER_NAME_SIZE]){0}));
    memset(port, 0, PORT_SIZE);
    if (fd < 0)
        return;
    if (claim_send(fd, request, strlen(request) + 1, NULL, 0))
        TEMP_FAILURE_RETRY(recv(fd, port, PORT_SIZE - 1, 0));
    close(fd);
}

enum error names_publish(const char *service, const char *port) {
    if (!*port || strlen(port) >= PORT_SIZE)
        return error_set(ERROR_PORT, "pass a name that MPI_Open_port gave",
                         "port_name has %zu characters", strlen(port));
    struct publication *publication = memory_zeroed(1, sizeof *publication);
    snprintf(publication->port, sizeof publication->port, "%s", port);
    int fd = publication->listener =
        abstract_listen(socket_name(digest_of(service), (char[KEEPER_NAME_SIZE]){0}), 0);
    if (fd >= 0 && thread_start_apart(serve, publication))
        return ERROR_NONE;
    enum error error =
        errno == EADDRINUSE
            ? error_set(ERROR_SERVICE, "unpublish it first, or choose another name",
                        "\"%s\" is published on this host already", service)
            : error_set(ERROR_SERVICE, "check `ulimit -n` and `ulimit -u`",
                        "\"%s\" could not be published: %s", service, strerror(errno));
    if (fd >= 0)
        close(fd);
    free(publication);
    return error;
}

enum error names_unpublish(const char *service, const char *port) {
    char published[PORT_SIZE];
    ask_here(digest_of(service), port, published);
    if (*published && strcmp(published, port) == 0)
        return ERROR_NONE;
    return error_set(ERROR_SERVICE, "pass the same two names as to MPI_Publish_name, on its host",
                     "\"%s\" is not published%s", service, *published ? " with that port" : "");
}

/* A question holds the digest, and as its ticket the context to which the answer goes. */
static void answer(struct peer *peer, const struct packet_header *header, const void *payload,
                   int64_t length) {
    (void)payload, (void)length;
    char port[PORT_SIZE];
    ask_here((struct digest){{header->words[1], header->words[2]}}, "", port);
    union wire reply = {.label = WIRE_EAGER, .context = wire_ticket_of((const union wire *)header)};
    net_send_copy(peer, &reply.header, port, (int64_t)strlen(port) + 1);
}

void names_start(void) {
    wire_name_question = answer;
}

struct inquiry {
    struct packet_header question;
    bool *asked; /* by host */
    int unanswered;
    struct request *answer;
    int64_t deadline;
};

static void ask_hosts_of(const struct group *group, void *argument) {
    struct inquiry *inquiry = argument;
    for (int rank = 0; rank < group->size; rank++) {
        int process = group_process(group, rank), host = process_place(process).host;
        if (inquiry->asked[host] || (contact_of(process) && contact_is_near(contact_of(process))))
            continue;
        inquiry->asked[host] = true;
        inquiry->unanswered++;
        net_send_copy(peer_of(process), &inquiry->question, NULL, 0);
    }
}

static bool is_over(void *argument) {
    const struct inquiry *inquiry = argument;
    return inquiry->answer->phase != REQUEST_PENDING || clock_now() > inquiry->deadline;
}

/* Only processes that cannot have exited are asked. Returns whether all of them have answered. */
static bool ask_elsewhere(struct digest service, char port[PORT_SIZE]) {
    struct group *self = group_of_range(boot_job.rank, 1, 1);
    struct context *context = context_create(context_fresh_id() >> WIRE_KIND_BITS, self, NULL);
    struct inquiry inquiry = {.question = {{wire_label(WIRE_NAME_QUESTION, context->id),
                                            service.words[0], service.words[1]}},
                              .asked = memory_zeroed((size_t)process_host_count(), sizeof(bool)),
                              .deadline =
                                  clock_now() + setting_number(SETTING_CONNECT_TIMEOUT) * SECONDS};
    inquiry.asked[boot_job.place.host] = true;
    if (world_phase == WORLD_RUNNING)
        ask_hosts_of(runtime_context()->group, &inquiry);
    bond_visit_groups(ask_hosts_of, &inquiry);
    while (inquiry.unanswered && !*port && clock_now() <= inquiry.deadline) {
        struct status status;
        inquiry.answer =
            msg_irecv(buffer_of_bytes(port, PORT_SIZE - 1), (struct envelope){context, 0, 0});
        stall_forbid();
        wait_until(is_over, &inquiry);
        stall_allow();
        if (inquiry.answer->phase == REQUEST_PENDING)
            request_cancel(inquiry.answer);
        request_wait(inquiry.answer);
        request_finish(inquiry.answer, &status);
        inquiry.unanswered -= !status.cancelled;
    }
    free(inquiry.asked);
    context_release(context);
    group_release(self);
    return inquiry.unanswered == 0;
}

enum error names_lookup(const char *service, char *port, size_t capacity) {
    char found[PORT_SIZE];
    ask_here(digest_of(service), "", found);
    bool is_sure = *found || ask_elsewhere(digest_of(service), found);
    if (!*found)
        return error_set(ERROR_NAME,
                         "publish it first; between unconnected jobs on different hosts, pass the "
                         "port's name in a file",
                         "\"%s\" is not published on a host of this job or of a connected one%s",
                         service,
                         is_sure ? "" : ", or a rank there stayed outside MPI for too long");
    if (strlen(found) >= capacity)
        return error_set(ERROR_PORT, NULL, "the port of \"%s\" does not fit MPI_MAX_PORT_NAME",
                         service);
    memcpy(port, found, strlen(found) + 1);
    return ERROR_NONE;
}
