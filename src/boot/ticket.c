#include "boot/ticket.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "boot/foreign.h"
#include "job/abstract.h"
#include "job/claim.h"
#include "job/process.h"
#include "job/socket.h"

static struct ticket ticket;
static int keeper = -1;
static pid_t claimant; /* a forked child shares the connection, but is not the rank */

/* A wrapper may have cleared the environment, as `env -i` and containers do. The process that an
 * agent starts for a rank leads a group, so the agent is that leader's parent. NULL if it is none.
 */
static const char *ticket_text(void) {
    static char text[TICKET_TEXT_SIZE];
    if (getenv(TICKET_VARIABLE))
        return getenv(TICKET_VARIABLE);
    pid_t agent = *text ? 0 : process_parent(getpgrp());
    char name[KEEPER_NAME_SIZE];
    int fd = agent ? abstract_search(ticket_office_name(agent, name)) : -1;
    if (fd >= 0) {
        socket_receive_some(fd, text, sizeof text - 1, INT64_MAX);
        close(fd);
    }
    return *text ? text : NULL;
}

bool ticket_is_held(void) {
    return !foreign_launcher_is_near() && ticket_text();
}

static int call_through_door(void) {
    struct stat door;
    int ends[2];
    if (fstat(ticket.door, &door) || !S_ISSOCK(door.st_mode) || door.st_ino != ticket.door_inode) {
        errno = ECONNREFUSED;
        return -1;
    }
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return -1;
    /* If this fails, the closed far end tells the caller. */
    claim_send(ticket.door, "", 1, &ends[1], 1);
    close(ends[1]);
    return ends[0];
}

static int call_keeper(void) {
    const char *text = ticket_text();
    errno = EINVAL;
    if (!text || !ticket_read(text, &ticket))
        return -1;
    int fd = abstract_call(ticket.keeper);
    return fd >= 0 || errno != ECONNREFUSED ? fd : call_through_door();
}

static bool ask(int fd, enum claim_verb verb, const struct report *report) {
    struct claim_request request = {MUSTER_VERSION, verb, ticket.local, {0}};
    if (report)
        request.report = *report;
    return claim_send(fd, &request, report ? sizeof request : CLAIM_SHORT_REQUEST, NULL, 0);
}

static enum error out_of_reach(void) {
    return error_set(
        ERROR_OTHER,
        errno == EMFILE ? "raise the open-file limit (`ulimit -n`)"
                        : "run it on the host, and as the user, that mpiexec chose; to "
                          "run it as a job of one, start it with `env -i`",
        "this process belongs to a job whose mpiexec it cannot reach: %s", strerror(errno));
}

static enum error explain(const struct claim_answer *answer) {
    switch (answer->verdict) {
    case CLAIM_ALONE:
        return ERROR_NONE;
    case CLAIM_TAKEN:
        return error_set(ERROR_OTHER,
                         "let the script run its MPI programs one after another, each to its "
                         "MPI_Finalize, or start each with its own mpiexec",
                         "another MPI program has started as this rank, and has not finalised");
    case CLAIM_TOO_LATE:
        return error_set(ERROR_OTHER, "let the script wait for the programs that it starts",
                         "the process that mpiexec started for this rank has already exited");
    case CLAIM_OTHER_VERSION:
        return error_set(ERROR_OTHER, "use the mpiexec that was installed with this library",
                         "the library is Muster %s, but mpiexec is Muster %.*s", MUSTER_VERSION,
                         CLAIM_VERSION_SIZE, answer->version);
    default:
        return error_set(ERROR_OTHER, NULL, "mpiexec could not admit this rank to the job");
    }
}

static enum error take_seat(const struct claim_answer *answer, const int fds[CLAIM_MAX_FDS],
                            struct boot_job *job) {
    bool is_file = answer->system_v_id < 0;
    struct segment_source source = {is_file ? fds[0] : -1, answer->system_v_id};
    enum error error = segment_map(source, &job->segment);
    if (error && is_file)
        close(source.fd);
    if (error)
        return error;
    job->segment_file = source.fd;
    job->listener = fds[is_file];
    job->rank = segment_rank_of_local(job->segment, ticket.local);
    return ERROR_NONE;
}

enum error ticket_claim(struct boot_job *job, bool needs_all) {
    struct claim_answer answer = {.verdict = CLAIM_FAILED};
    int fds[CLAIM_MAX_FDS];
    int fd = call_keeper();
    if (fd < 0)
        return out_of_reach();
    bool answered = ask(fd, needs_all ? CLAIM_RANK : CLAIM_RANK_QUIETLY, NULL) &&
                    claim_receive(fd, &answer, sizeof answer, fds, 0) >= 0;
    if (!answered || answer.verdict != CLAIM_GRANTED) {
        enum error error = answered ? explain(&answer) : out_of_reach();
        close(fd);
        return error;
    }
    keeper = fd;
    claimant = getpid();
    return take_seat(&answer, fds, job);
}

int ticket_apply(const char *keeper_name, int local, bool searches) {
    ticket.local = local;
    snprintf(ticket.keeper, sizeof ticket.keeper, "%s", keeper_name);
    int fd = searches ? abstract_search(ticket.keeper) : abstract_try(ticket.keeper);
    if (fd >= 0)
        ask(fd, CLAIM_RANK, NULL); /* if this fails, so does reading the answer */
    return fd;
}

enum error ticket_collect(int fd, struct boot_job *job) {
    struct claim_answer answer = {.verdict = CLAIM_FAILED};
    int fds[CLAIM_MAX_FDS];
    enum error error =
        claim_receive(fd, &answer, sizeof answer, fds, 0) > 0 && answer.verdict == CLAIM_GRANTED
            ? take_seat(&answer, fds, job)
            : error_set(ERROR_OTHER, "look for that task's own messages",
                        "the first task of this host did not admit this one to the job");
    close(fd);
    return error;
}

void ticket_tell(enum claim_verb verb) {
    if (keeper >= 0 && claimant == getpid())
        ask(keeper, verb, NULL);
}

bool ticket_abort(const struct report *report) {
    struct claim_answer answer;
    int fds[CLAIM_MAX_FDS];
    int fd = keeper < 0 && !boot_job.segment && ticket_is_held() ? call_keeper() : keeper;
    return fd >= 0 && ask(fd, CLAIM_ABORT, report) &&
           claim_receive(fd, &answer, sizeof answer, fds, 0) == sizeof answer &&
           answer.verdict == CLAIM_GRANTED;
}
