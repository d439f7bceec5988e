/* view.h - shows where all ranks of a job are, on about one screen. Ranks in the same state are
 * grouped; where that leaves too many groups, so are those that differ only in peers and tags. */
#pragma once

#include <stddef.h>
#include <stdio.h>

struct view;

struct view *view_create(int size);

/* The text is as in a sighting (inspection.h). The host's name must last. */
void view_set(struct view *view, int rank, const char *host, int awaited, const char *text);

/* Takes the body of a MESSAGE_SIGHTINGS. */
void view_add(struct view *view, const char *host, const void *sightings, size_t size);

/* Returns its lines, which the caller frees, and destroys it. */
char *view_finish(struct view *view);

/* Prints lines from elsewhere: the first where the output stands, and the rest indented. Nothing
 * that a terminal would obey gets through. */
void view_print_lines(const char *text, FILE *output);
