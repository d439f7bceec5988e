/* inspection.h - finds out where this host's ranks are, in errands. */
#pragma once

#include <stdint.h>

/* The body of MESSAGE_SIGHTINGS is a row of these, each followed by its text: a line with the
 * rank's state, further lines, and a zero byte. Numbers are marked as in a statement. */
struct sighting {
    int32_t rank;
    int32_t awaited; /* a rank, or -1 */
};

/* Leads to MESSAGE_SIGHTINGS with this number. */
void inspection_start(int number);

/* For a rank that has dumped core in this folder, or NULL for ours. Leads to MESSAGE_POSTMORTEM
 * with this exit status, which is empty if the core file is not found. */
void inspection_of_crash(const char *folder, int status);
