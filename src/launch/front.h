/* front.h - splits an agent into two processes, so that either can clean up after the other.
 *
 * The front is the process that was started. It stays in the terminal's process group, passes
 * signals on, stops on Ctrl-Z and exits with the agent's status. The agent proper is its child, in
 * a group of its own; it parents the ranks and keeps running while the job is suspended. */
#pragma once

#include <stdbool.h>

/* Returns only in the agent, with the descriptor from which it reads its signals. With
 * relays_input, the agent's standard input is a pipe that the front fills from its own: only the
 * front may read a terminal, and only a pipe can always be watched. */
int front_split(bool relays_input);
