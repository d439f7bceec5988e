/* nodelist.h - reads the lists in Slurm's variables, one item at a time and without expanding them.
 * Names keep their case, since Slurm tells them apart by it. */
#pragma once

#include <stdbool.h>

#include "job/card.h"

/* The name at a position of a list such as login,rack[1-2]n[01-16,20]-ib. False past its end, and
 * from where it cannot be read. */
bool nodelist_name(const char *list, int position, char name[CARD_NAME_SIZE]);

/* Visits the names from a position on, as long as visit returns true. */
void nodelist_visit(const char *list, int position, bool (*visit)(const char *name, void *argument),
                    void *argument);

/* The number at a position of a list such as 2(x3),1; -1 in the same cases. */
int nodelist_number(const char *list, int position);

/* The same, for one position after another. */
struct nodelist_cursor {
    const char *list;
    long position;
};
int nodelist_next_number(struct nodelist_cursor *cursor);
