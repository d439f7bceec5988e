#include "job/keeper.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#include "base/memory.h"
#include "job/abstract.h"
#include "job/numa.h"
#include "job/process.h"

struct generation {
    struct generation *next;
    struct segment *segment;
    struct segment_source source;
    int users; /* local ranks that hold it, or have yet to claim it */
};

/* A connection, which holds a rank once its claim is granted. */
struct caller {
    struct caller *prev, *next;
    int fd; /* -1 once closed */
    pid_t pid;
    int local;
    struct generation *generation; /* NULL while it holds no rank */
};

struct rank {
    struct caller *holder;
    struct keeper_history history;
    bool retired;
};

struct keeper {
    struct keeper_setup setup;
    int poller, listener, door[2];
    unsigned long door_inode;
    struct rank *ranks;
    struct generation *generations;
    struct caller *callers;
    struct caller *closed; /* freed late, since a batch of events may still name them */
};

static enum error system_failure(const char *step) {
    bool files = errno == EMFILE || errno == ENFILE || errno == ETOOMANYREFS;
    return error_set(ERROR_OTHER,
                     files ? "raise the open-file limit (`ulimit -n`), or start fewer ranks here"
                           : NULL,
                     "%s: %s", step, strerror(errno));
}

static void announce_failure(struct keeper *keeper) {
    if (keeper->setup.events.failed)
        keeper->setup.events.failed();
}

static bool watch(struct keeper *keeper, int fd, void *source) {
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = source};
    return epoll_ctl(keeper->poller, EPOLL_CTL_ADD, fd, &event) == 0;
}

static struct generation *find_generation(struct keeper *keeper, int number) {
    struct generation *generation;
    LL_FOREACH(keeper->generations, generation) {
        if (generation->segment->plan.generation == number)
            return generation;
    }
    struct job_plan plan = keeper->setup.plan;
    struct generation made = {.users = plan.local_count};
    plan.generation = number;
    if (segment_create(&plan, keeper->setup.runs, &made.source, &made.segment))
        return NULL;
    if (plan.networked && keeper->setup.cards)
        memcpy(segment_card(made.segment, 0), keeper->setup.cards,
               (size_t)plan.host_count * card_size(plan.max_local_count));
    for (int local = 0; keeper->setup.nodes && local < plan.local_count; local++)
        numa_place_rings(made.segment, local, keeper->setup.nodes[local]);
    generation = memory_duplicate(&made, sizeof made);
    LL_PREPEND(keeper->generations, generation);
    return generation;
}

static void drop_generation(struct keeper *keeper, struct generation *generation) {
    LL_DELETE(keeper->generations, generation);
    segment_unmap(generation->segment);
    if (generation->source.fd >= 0)
        close(generation->source.fd);
    free(generation);
}

static void hang_up(struct keeper *keeper, struct caller *caller) {
    epoll_ctl(keeper->poller, EPOLL_CTL_DEL, caller->fd, NULL);
    close(caller->fd);
    caller->fd = -1;
    DL_DELETE(keeper->callers, caller);
    LL_PREPEND(keeper->closed, caller);
    if (!caller->generation)
        return;
    struct rank *rank = &keeper->ranks[caller->local];
    rank->holder = NULL;
    if (--caller->generation->users == 0)
        drop_generation(keeper, caller->generation);
    if (rank->history.unfinished && !rank->retired && keeper->setup.events.vanished)
        keeper->setup.events.vanished(caller->local);
}

static void turn_away(struct keeper *keeper, struct caller *caller, enum claim_verdict verdict) {
    struct claim_answer answer = {MUSTER_VERSION, verdict, -1};
    claim_send(caller->fd, &answer, sizeof answer, NULL, 0);
    hang_up(keeper, caller);
}

static void pass_on_abort(struct keeper *keeper, struct caller *caller,
                          const struct claim_request *request) {
    bool shown = keeper->setup.events.aborted;
    if (shown)
        keeper->setup.events.aborted(request->local, &request->report);
    turn_away(keeper, caller, shown ? CLAIM_GRANTED : CLAIM_ALONE);
}

/* Reads one request. False when there is none, for now or for good. */
static bool read_request(struct keeper *keeper, struct caller *caller,
                         struct claim_request *request) {
    ssize_t size = recv(caller->fd, request, sizeof *request, MSG_DONTWAIT);
    if (size < 0 && errno == EAGAIN)
        return false;
    if (size >= CLAIM_VERSION_SIZE &&
        strncmp(request->version, MUSTER_VERSION, CLAIM_VERSION_SIZE) != 0) {
        turn_away(keeper, caller, CLAIM_OTHER_VERSION);
        return false;
    }
    if (size >= (ssize_t)CLAIM_SHORT_REQUEST && request->local >= 0 &&
        request->local < keeper->setup.plan.local_count &&
        (request->verb != CLAIM_ABORT || size == sizeof *request))
        return true;
    hang_up(keeper, caller);
    return false;
}

static void announce_claim(struct keeper *keeper, int local) {
    if (keeper->setup.events.claimed)
        keeper->setup.events.claimed(local, keeper->ranks[local].history.claims - 1);
}

static void hear_holder(struct keeper *keeper, struct rank *rank) {
    struct claim_request request;
    while (rank->holder && read_request(keeper, rank->holder, &request)) {
        if (request.verb == CLAIM_ABORT)
            pass_on_abort(keeper, rank->holder, &request);
        else if (request.verb == CLAIM_NEED_ALL)
            announce_claim(keeper, rank->holder->local);
        else
            rank->history.unfinished = request.verb != CLAIM_LEAVE;
    }
}

/* Whether a newcomer may act as the rank. */
static enum claim_verdict judge(struct keeper *keeper, struct rank *rank, pid_t newcomer) {
    hear_holder(keeper, rank);
    /* A forked child can keep the connection of a dead holder open. */
    if (rank->holder && kill(rank->holder->pid, 0) != 0 && errno == ESRCH)
        hang_up(keeper, rank->holder);
    if (rank->retired)
        return rank->history.claims || keeper->setup.plan.size == 1 ? CLAIM_ALONE : CLAIM_TOO_LATE;
    if (!rank->holder)
        return rank->history.unfinished && keeper->setup.plan.size > 1 ? CLAIM_TAKEN
                                                                       : CLAIM_GRANTED;
    /* Orphans of the holder have become the keeper's children, on a branch of their own. */
    pid_t holder = rank->holder->pid;
    if (process_branch(newcomer, holder) || keeper->setup.plan.size == 1 ||
        process_branch(newcomer, getpid()) != process_branch(holder, getpid()))
        return CLAIM_ALONE;
    if (rank->history.unfinished)
        return CLAIM_TAKEN;
    hang_up(keeper, rank->holder);
    return CLAIM_GRANTED;
}

static bool send_grant(struct keeper *keeper, struct caller *caller,
                       const struct generation *generation) {
    struct claim_answer answer = {MUSTER_VERSION, CLAIM_GRANTED, generation->source.system_v_id};
    int fds[CLAIM_MAX_FDS];
    int fd_count = 0;
    if (generation->source.fd >= 0)
        fds[fd_count++] = generation->source.fd;
    if (keeper->setup.plan.networked)
        fds[fd_count++] = keeper->setup.listeners[caller->local];
    /* A claimant that has died meanwhile is noticed like any other holder. */
    if (claim_send(caller->fd, &answer, sizeof answer, fds, fd_count) || errno == EPIPE)
        return true;
    system_failure("a rank could not be sent its job");
    return false;
}

static void grant(struct keeper *keeper, struct caller *caller, bool quietly) {
    struct rank *rank = &keeper->ranks[caller->local];
    struct generation *generation = find_generation(keeper, rank->history.claims);
    if (!generation || !send_grant(keeper, caller, generation)) {
        announce_failure(keeper);
        turn_away(keeper, caller, CLAIM_FAILED);
        return;
    }
    caller->generation = generation;
    rank->holder = caller;
    rank->history = (struct keeper_history){rank->history.claims + 1, .unfinished = true};
    if (!quietly)
        announce_claim(keeper, caller->local);
}

static void hear_newcomer(struct keeper *keeper, struct caller *caller) {
    struct claim_request request;
    if (!read_request(keeper, caller, &request))
        return;
    caller->local = request.local;
    enum claim_verdict verdict = judge(keeper, &keeper->ranks[request.local], caller->pid);
    bool quietly = request.verb == CLAIM_RANK_QUIETLY;
    if (request.verb == CLAIM_ABORT && verdict != CLAIM_ALONE)
        pass_on_abort(keeper, caller, &request);
    else if ((request.verb == CLAIM_RANK || quietly) && verdict == CLAIM_GRANTED)
        grant(keeper, caller, quietly);
    else
        turn_away(keeper, caller, verdict);
}

static void admit(struct keeper *keeper, int fd, pid_t pid) {
    struct caller *caller = memory_zeroed(1, sizeof *caller);
    caller->fd = fd;
    caller->pid = pid;
    DL_APPEND(keeper->callers, caller);
    hear_newcomer(keeper, caller);
    if (caller->fd >= 0 && !watch(keeper, fd, caller)) {
        system_failure("a rank's connection could not be watched");
        announce_failure(keeper);
    }
}

/* Out of descriptors, a readable entrance would be reported again and again. */
static void shut_entrance(struct keeper *keeper, int fd) {
    system_failure("a rank's connection could not be accepted");
    epoll_ctl(keeper->poller, EPOLL_CTL_DEL, fd, NULL);
    announce_failure(keeper);
}

static void serve_name(struct keeper *keeper) {
    int fd = accept4(keeper->listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0) {
        if (errno == EMFILE || errno == ENFILE)
            shut_entrance(keeper, keeper->listener);
        return;
    }
    struct ucred peer = abstract_peer(fd);
    if (peer.uid == geteuid())
        admit(keeper, fd, peer.pid);
    else
        close(fd);
}

/* Only our own descendants have the door, whichever user they have become. */
static void serve_door(struct keeper *keeper) {
    char byte;
    int fds[CLAIM_MAX_FDS];
    if (claim_receive(keeper->door[0], &byte, 1, fds, MSG_DONTWAIT) < 0 && errno == EMFILE)
        shut_entrance(keeper, keeper->door[0]);
    if (fds[1] >= 0)
        close(fds[1]);
    if (fds[0] >= 0)
        admit(keeper, fds[0], abstract_peer(fds[0]).pid);
}

static void free_closed(struct keeper *keeper) {
    while (keeper->closed) {
        struct caller *caller = keeper->closed;
        keeper->closed = caller->next;
        free(caller);
    }
}

void keeper_serve(struct keeper *keeper) {
    struct epoll_event events[64];
    int count = epoll_wait(keeper->poller, events, COUNT_OF(events), 0);
    for (int i = 0; i < count; i++) {
        struct caller *caller = events[i].data.ptr;
        if (events[i].data.ptr == &keeper->listener)
            serve_name(keeper);
        else if (events[i].data.ptr == keeper->door)
            serve_door(keeper);
        else if (caller->fd >= 0 && caller->generation)
            hear_holder(keeper, &keeper->ranks[caller->local]);
        else if (caller->fd >= 0)
            hear_newcomer(keeper, caller);
    }
    free_closed(keeper);
}

static bool open_entrances(struct keeper *keeper) {
    struct stat door;
    keeper->poller = epoll_create1(EPOLL_CLOEXEC);
    keeper->listener = abstract_listen(keeper->setup.name, SOCK_NONBLOCK);
    if (keeper->poller < 0 || keeper->listener < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, keeper->door) ||
        fstat(keeper->door[1], &door))
        return false;
    keeper->door_inode = door.st_ino;
    return watch(keeper, keeper->listener, &keeper->listener) &&
           watch(keeper, keeper->door[0], keeper->door);
}

enum error keeper_open(const struct keeper_setup *setup, struct keeper **keeper) {
    struct keeper *made = memory_zeroed(1, sizeof *made);
    made->setup = *setup;
    made->setup.plan.keeper_pid = getpid();
    made->door[0] = made->door[1] = -1;
    made->ranks = memory_zeroed((size_t)setup->plan.local_count, sizeof *made->ranks);
    if (open_entrances(made)) {
        *keeper = made;
        return ERROR_NONE;
    }
    enum error error = system_failure("the socket through which ranks join could not be opened");
    keeper_close(made);
    return error;
}

void keeper_revise(struct keeper *keeper, const struct job_plan *plan, const struct job_run *runs) {
    keeper->setup.plan = *plan;
    keeper->setup.runs = runs;
}

void keeper_close(struct keeper *keeper) {
    keeper->setup.events = (struct keeper_events){0};
    while (keeper->callers)
        hang_up(keeper, keeper->callers);
    free_closed(keeper);
    while (keeper->generations)
        drop_generation(keeper, keeper->generations);
    int fds[] = {keeper->poller, keeper->listener, keeper->door[0], keeper->door[1]};
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    free(keeper->ranks);
    free(keeper);
}

int keeper_fd(const struct keeper *keeper) {
    return keeper->poller;
}

struct ticket keeper_ticket(const struct keeper *keeper, int local) {
    struct ticket ticket = {local, keeper->door[1], keeper->door_inode, {0}};
    snprintf(ticket.keeper, sizeof ticket.keeper, "%s", keeper->setup.name);
    return ticket;
}

struct keeper_history keeper_retire(struct keeper *keeper, int local) {
    struct rank *rank = &keeper->ranks[local];
    rank->retired = true;
    hear_holder(keeper, rank);
    return rank->history;
}

struct segment *keeper_segment(const struct keeper *keeper) {
    const struct generation *oldest = keeper->generations;
    while (oldest && oldest->next)
        oldest = oldest->next;
    return oldest ? oldest->segment : NULL;
}

pid_t keeper_holder(const struct keeper *keeper, int local) {
    return keeper->ranks[local].holder ? keeper->ranks[local].holder->pid : 0;
}
