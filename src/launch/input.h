/* input.h - carries mpiexec's standard input to the ranks that read it, within a window of credit:
 * the slowest reader sets the pace. A lone reader on mpiexec's own host reads that input itself. */
#pragma once

#include <stdbool.h>

#include "launch/message.h"

/* Whether the job's input goes this way. It is for the root to ask. */
bool input_is_forwarded(void);

/* At the root: starts to send our standard input, a pipe, down the tree. */
void input_forward(void);
void input_hear_credit(const struct message *news);

/* On a reader's host: keeps what arrives for a rank that has yet to start. */
void input_expect(int rank);

/* Returns the descriptor for such a rank to read, or -1 with errno set. The caller closes it. */
int input_open(int rank);
void input_deliver(const struct message *order);
