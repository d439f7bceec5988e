#include "comm/connect.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "coll/coll.h"
#include "comm/bond.h"
#include "comm/port.h"
#include "msg/msg.h"

#define LONGEST_TIMEOUT 1e9

struct errand {
    const char *port;
    struct info *hints;
};

/* 0 seconds stands for no limit. */
static enum error find_deadline(struct info *hints, double seconds, int64_t *deadline) {
    const char *text = info_find(hints, "timeout");
    char *end = NULL;
    if (text)
        seconds = strtod(text, &end);
    *deadline = seconds > 0 && seconds < LONGEST_TIMEOUT
                    ? clock_now() + (int64_t)(seconds * (double)SECONDS)
                    : DIALOGUE_FOREVER;
    if (text && (end == text || end[strspn(end, " ")] || !(seconds >= 0)))
        return error_set(ERROR_INFO_VALUE, "pass a number of seconds, or 0 for no limit",
                         "timeout is \"%s\"", text);
    return ERROR_NONE;
}

static enum error answer(void *argument, const struct roster *own, struct roster **theirs) {
    const struct errand *errand = argument;
    int64_t deadline;
    enum error error = find_deadline(errand->hints, 0, &deadline);
    return error ? error : port_answer(errand->port, -1, deadline, own, theirs);
}

static enum error call(void *argument, const struct roster *own, struct roster **theirs) {
    const struct errand *errand = argument;
    int64_t deadline;
    enum error error =
        find_deadline(errand->hints, (double)setting_number(SETTING_PORT_TIMEOUT), &deadline);
    return error ? error : port_call(errand->port, deadline, own, theirs);
}

enum error connect_check_root(int root, const struct comm *comm) {
    int size = comm->context->group->size;
    enum error error = comm_require_intra(comm);
    if (!error && (root < 0 || root >= size))
        return error_set(ERROR_ROOT, "pass the same rank of the communicator on every process",
                         "root is %d, but must be from 0 to %d", root, size - 1);
    return error;
}

static enum error meet(roster_courier *courier, struct errand errand, int root, struct comm *comm,
                       struct comm **result) {
    enum error error = connect_check_root(root, comm);
    return error ? error
                 : roster_meet(comm->context, root, courier, &errand, comm->errhandler, result);
}

enum error connect_accept(const char *port, struct info *hints, int root, struct comm *comm,
                          struct comm **result) {
    return meet(answer, (struct errand){port, hints}, root, comm, result);
}

enum error connect_connect(const char *port, struct info *hints, int root, struct comm *comm,
                           struct comm **result) {
    return meet(call, (struct errand){port, hints}, root, comm, result);
}

/* Both sides may write first, since a roster of one fits any socket's buffer. */
static enum error swap_on_socket(void *argument, const struct roster *own, struct roster **theirs) {
    int fd = *(int *)argument;
    if (dialogue_write(fd, own, roster_bytes(own), DIALOGUE_FOREVER) &&
        (*theirs = dialogue_read_roster(fd, DIALOGUE_FOREVER)))
        return ERROR_NONE;
    return error_set(errno == EBADF || errno == ENOTSOCK ? ERROR_ARG : ERROR_OTHER,
                     "pass a connected socket with no unread data, on both of its ends",
                     "descriptor %d does not lead to a process that calls MPI_Comm_join: %s", fd,
                     strerror(errno));
}

enum error connect_join(int fd, struct comm **result) {
    struct group *self = group_of_range(boot_job.rank, 1, 1);
    struct context *alone = context_create(context_fresh_id(), self, NULL);
    enum error error = roster_meet(alone, 0, swap_on_socket, &fd, comm_self->errhandler, result);
    context_release(alone);
    group_release(self);
    return error;
}

enum error connect_disconnect(struct comm *comm) {
    enum error error = comm_prepare_to_free(comm);
    if (error)
        return error;
    msg_settle(comm->context);
    coll_barrier(comm->context, COLL_BLOCKING);
    bond_cut(comm->bond);
    return comm_free(comm);
}
