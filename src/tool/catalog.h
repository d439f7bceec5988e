/* catalog.h - the names and descriptions of everything in the tool interface. It never changes.
 * The index of a control variable is its enum setting, of a performance variable its enum counter,
 * and of an event its enum event. A result that the user does not want may be NULL. */
#pragma once

#include "base/counters.h"
#include "base/events.h"
#include "base/settings.h"
#include "tool/tool.h"

enum item_kind { ITEM_CVAR, ITEM_PVAR, ITEM_EVENT, ITEM_CATEGORY, ITEM_SOURCE };

/* Room for a string, under MPI_T's rules: *length is its size, and becomes the size needed. */
struct text_room {
    char *text;
    int *length;
};

int catalog_count(enum item_kind kind);
enum tool_error catalog_check(enum item_kind kind, int index);
enum tool_error catalog_describe(enum item_kind kind, int index, struct text_room name,
                                 struct text_room description);
enum tool_error catalog_find(enum item_kind kind, const char *name, int *index);

/* Lists at most capacity of a category's members of one kind, and returns how many it has. */
int catalog_members(int category, enum item_kind kind, int capacity, int *indexes);

enum counter_kind catalog_counter_kind(enum counter counter);

/* An enumeration names the choices of a setting, or the values of an event. */
enum { NO_ENUMERATION = -1 };
int catalog_enumeration_of(enum item_kind kind, int index);
enum tool_error catalog_describe_enumeration(int enumeration, int *count, struct text_room name);
enum tool_error catalog_describe_choice(int enumeration, int index, int *value,
                                        struct text_room name);

/* Writes the name of a setting's choice, and returns false if it has no such one. */
bool catalog_name_choice(enum setting setting, int index, char *name, int size);
