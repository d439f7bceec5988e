/* group_sets.h - MPI's operations on groups, each in time linear in the sizes of its arguments.
 * They check their own lists of ranks. A result is a reference, to drop with group_release; every
 * empty result is the group with number 0, which releasing never destroys. */
#pragma once

#include "base/error.h"
#include "msg/group.h"

/* Only communicators are ever congruent. */
enum comparison { COMPARE_IDENT, COMPARE_CONGRUENT, COMPARE_SIMILAR, COMPARE_UNEQUAL };

enum error group_compare(struct group *first, struct group *second, enum comparison *result);

/* RANK_NULL translates to itself, and a process that is missing from `to` becomes UNDEFINED. */
enum error group_translate_ranks(struct group *from, int count, const int *ranks, struct group *to,
                                 int *translated);

enum error group_union(struct group *first, struct group *second, struct group **result);
enum error group_intersection(struct group *first, struct group *second, struct group **result);
enum error group_difference(struct group *first, struct group *second, struct group **result);

enum error group_incl(struct group *group, int count, const int *ranks, struct group **result);
enum error group_excl(struct group *group, int count, const int *ranks, struct group **result);

/* Each range is a first rank, a last rank and a stride. The ranges are only read. */
enum error group_range_incl(struct group *group, int count, int ranges[][3], struct group **result);
enum error group_range_excl(struct group *group, int count, int ranges[][3], struct group **result);

/* The first rank of part whose process is (or is not) in whole; UNDEFINED when there is none. */
int group_first_inside(struct group *part, struct group *whole);
int group_first_outside(struct group *part, struct group *whole);

/* A digest of the members and their order, the same in every process. */
uint64_t group_digest(const struct group *group);
