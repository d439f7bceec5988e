/* hostlist.h - reads lists of hosts in the spellings of Open MPI, MPICH and Intel MPI.
 *
 * An entry is NAME or NAME:SLOTS, where a name may hold ranges (node[01-16,20]), start with USER@,
 * or be an IPv4 or IPv6 address. In a file, words such as slots=4 may follow. Names are made lower
 * case, and the slots of a repeated name add up; one without a number counts as one slot. */
#pragma once

#include <stdbool.h>
#include <uthash.h>

#include "base/error.h"
#include "job/limits.h"

struct host_entry {
    char *name;
    int slots;
    int max_slots;     /* 0 for no limit */
    bool has_slots;    /* the user wrote a number, or repeated the name */
    UT_hash_handle hh; /* hh.next is the next entry, in the order of first mention */
};

/* All zeros is an empty list. */
struct hostlist {
    struct host_entry *entries;
    int names_in_ranges;
};

/* Adds entries that commas separate, as --host gives them. */
enum error hostlist_add(struct hostlist *list, const char *text);

/* Adds the entries of a file, or of its content. An error names the line. */
enum error hostlist_read_file(struct hostlist *list, const char *path);
enum error hostlist_read_text(struct hostlist *list, const char *text, const char *path);

/* Adds slots to the host of exactly this name. */
struct host_entry *hostlist_add_host(struct hostlist *list, const char *name, int slots);

struct host_entry *hostlist_find(const struct hostlist *list, const char *name);
void hostlist_clear(struct hostlist *list);
