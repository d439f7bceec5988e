/* posting.h - a card as a short text of letters, digits, "-" and "_", which is safe in any
 * key-value store, variable or file. It may carry a job's id and secret too. */
#pragma once

#include "job/segment.h"

/* With a plan, its id and secret are included. The caller frees the text. */
char *posting_write(const struct card *card, int port_count, const struct job_plan *plan);

/* Fills in a zeroed card with room for so many ports and, given a plan, its id and secret. False
 * for a text that is damaged, or lacks what was asked for. */
bool posting_read(const char *text, struct card *card, int port_room, struct job_plan *plan);
