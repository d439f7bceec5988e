/* fold.h - the one order in which every algorithm combines the data of a team.
 *
 * The first members pair up until a power of two of seats is left; neighbouring seats then combine
 * in a balanced tree. Rank order is kept, and rounding does not depend on the algorithm, the
 * count, the root, or whether the call blocks. */
#pragma once

#include "base/numbers.h"
#include "type/reduce.h"

struct seating {
    int seats;
    int pairs; /* the first seats, which have two members each */
};

static inline struct seating fold_seating(int members) {
    int seats = floor_power_of_two(members);
    return (struct seating){seats, members - seats};
}

static inline int fold_seat_of(struct seating seating, int member) {
    return member < 2 * seating.pairs ? member / 2 : member - seating.pairs;
}

static inline int fold_first_member(struct seating seating, int seat) {
    return seat < seating.pairs ? 2 * seat : seat + seating.pairs;
}

/* Combines length bytes of each of the members' parts into out, which may be one of them. */
void fold_parts(const struct reduction *reduction, char *out, const char *const *parts, int members,
                int64_t length);
