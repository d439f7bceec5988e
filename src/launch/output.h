/* output.h - reads what this host's ranks print, and passes it up just as it was read. While the
 * way up is congested it is left unread, so that a rank that prints too fast waits. */
#pragma once

#include "launch/message.h"

/* The bytes of one stream that may be on their way from an agent to its parent. */
enum { OUTPUT_WINDOW = 1 << 20 };

/* Returns the descriptor for the rank to write to, or -1 with errno set. The caller closes it. When
 * the user is at a terminal, standard output is one too, so that programs write line by line. */
int output_open(int rank, enum stream stream);

void output_resume(enum stream stream);

/* Once the ranks are gone: passes on all that is left, congested or not. */
void output_drain(void);
