/* agent.h - one node of the tree that runs a job: it starts and watches its host's ranks and the
 * agents beneath it, obeys orders, and passes news up. What is above it is a role: the root
 * (root.h) or a channel to a parent (uplink.h). There is one agent in a process. */
#pragma once

#include <stdbool.h>

#include "launch/description.h"
#include "launch/message.h"

struct agent_role {
    void (*hear)(const struct message *news);
    bool (*is_congested)(enum stream stream); /* call agent_resume when that may have changed */
    void (*signalled)(int number);
    void (*finished)(void); /* every process beneath us has ended, and all output was passed on */
    bool is_root;
};

struct agent {
    const struct agent_role *role;
    struct description job;
    int host; /* -1 for a root whose host has no rank */
};

extern struct agent agent;

/* Splits off the front (front.h), and starts to take signals. */
void agent_open(const struct agent_role *role, bool relays_input);

/* Once job and host are filled in: starts agents on these other hosts, and prepares our own. */
void agent_begin(const int *others, int other_count);

/* Carries out an order here and beneath us. */
void agent_obey(const struct message *order);

void agent_resume(enum stream stream);

/* Finishes, once the present callback has returned, if nothing is left to wait for. */
void agent_check(void);

/* Reports a failure of the job. place says where, such as " on node01". */
void agent_fail(const struct report *report, const char *place, bool ends_job);

/* Reports a failure that ends the job, on a host. cause and fix may be NULL. */
void agent_fail_on(int host, int status, const char *what, const char *cause, const char *fix);

/* Kills every descendant and exits, when there is nobody left to report to. */
_Noreturn void agent_abandon(void);
