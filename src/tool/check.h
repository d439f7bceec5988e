/* check.h - finds the mistakes that show only when the arguments of several ranks are compared.
 * Each ends the job with one message, whatever the error handler. Processes of other jobs may not
 * be checking, so they are never asked. */
#pragma once

#include "tool/watch.h"

/* channel spans the job. */
void check_start(struct context *channel);

/* A type of NULL gives the payload that is not compared. */
struct payload check_payload(int64_t count, const struct datatype *type);

/* Such as "4 MPI_INT (16 bytes)". The job is about to end, so nobody frees these two texts. */
const char *check_describe(const struct payload *payload);
const char *check_comm_name(const struct context *context);

/* mistake completes "--check found ...". */
_Noreturn void check_fail(const char *mistake, const char *cause, const char *fix);

/* Compares a call with those of the other ranks. It waits for them only if the call blocks. */
void check_collective(const char *function, const struct collective *call);

/* The same for MPI_Finalize. When it returns, every comparison has been made. */
void check_finalize(void);

/* Before a message is sent, and when one has been received. */
void check_announce(const struct envelope *to, struct payload payload);
void check_received(const struct visit *receive, const struct status *status);

_Noreturn void check_report_leaks(int count, const struct visit *first);
