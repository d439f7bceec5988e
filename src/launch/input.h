/* input.h - carries mpiexec's standard input to rank 0 on another host, within a window of credit.
 * On mpiexec's own host, rank 0 reads that input itself. */
#pragma once

#include "launch/message.h"

/* At the root: starts to send our standard input, a pipe, down the tree. */
void input_forward(void);
void input_add_credit(int bytes);

/* On rank 0's host: returns the descriptor for the rank to read, or -1 with errno set. The caller
 * closes it. */
int input_open(void);
void input_deliver(const struct message *order);
