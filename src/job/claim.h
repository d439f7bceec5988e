/* claim.h - what a rank and its host's keeper say to each other.
 *
 * A process connects to the keeper's name, sends CLAIM_RANK and reads one answer, which brings the
 * segment and the rank's listening socket. It keeps the connection for life: when that closes
 * without CLAIM_LEAVE, the keeper knows that the rank ended early. CLAIM_RETURN takes a
 * CLAIM_LEAVE back. Each message is one packet. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/types.h>

#include "job/report.h"

/* mpiexec gives each rank a ticket in this variable. */
#define TICKET_VARIABLE "MUSTER_TICKET"

enum { KEEPER_NAME_SIZE = 64, TICKET_TEXT_SIZE = 128, CLAIM_VERSION_SIZE = 16, CLAIM_MAX_FDS = 2 };

struct ticket {
    int local;
    /* An inherited socket, for a process that cannot use the name, as in a network namespace of
     * its own. It sends one end of a new connection through it. The inode proves that no wrapper
     * has given the number to another file. */
    int door;
    unsigned long door_inode;
    char keeper[KEEPER_NAME_SIZE];
};

void ticket_write(const struct ticket *ticket, char text[TICKET_TEXT_SIZE]);
bool ticket_read(const char *text, struct ticket *ticket);

enum claim_verb {
    CLAIM_RANK,
    CLAIM_LEAVE,
    CLAIM_ABORT,
    CLAIM_RETURN,
    /* CLAIM_RANK in two steps, for a session: only the second says that every rank must join. */
    CLAIM_RANK_QUIETLY,
    CLAIM_NEED_ALL,
};

struct claim_request {
    char version[CLAIM_VERSION_SIZE];
    int32_t verb, local;
    struct report report; /* sent only with CLAIM_ABORT */
};
#define CLAIM_SHORT_REQUEST offsetof(struct claim_request, report)

enum claim_verdict {
    CLAIM_GRANTED,  /* or, to CLAIM_ABORT: the keeper will show the report */
    CLAIM_ALONE,    /* the process descends from the rank, and is a job of its own */
    CLAIM_TAKEN,    /* another program is running as this rank */
    CLAIM_TOO_LATE, /* the process that was started as this rank has exited */
    CLAIM_OTHER_VERSION,
    CLAIM_FAILED, /* the keeper lacks the means, and reports that itself */
};

/* With CLAIM_GRANTED come the segment, unless it is System V memory, then the listener, if any. */
struct claim_answer {
    char version[CLAIM_VERSION_SIZE];
    int32_t verdict, system_v_id;
};

/* Where the agent with this process id tells a rank its ticket again, as one packet of text. */
const char *ticket_office_name(pid_t agent, char name[KEEPER_NAME_SIZE]);

bool claim_send(int connection, const void *bytes, size_t size, const int *fds, int fd_count);

/* Returns the packet's size, 0 at the end, or -1 with errno set: EMFILE when descriptors were sent
 * but did not fit. Those that arrive are close-on-exec; the rest of fds is -1. */
ssize_t claim_receive(int connection, void *bytes, size_t size, int fds[CLAIM_MAX_FDS], int flags);
