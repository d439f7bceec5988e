#include "coll/fold.h"

#include <string.h>

#include "base/stock.h"

enum { BLOCK = 2048 }; /* partial results stay in the first-level cache */

struct fold {
    const struct reduction *reduction;
    const char *const *parts;
    struct seating seating;
    int64_t position, length, block;
};

/* Returns where the result of some seats lies: in out, or in a part that is all there is to it.
 * Only the last step writes to out. */
static const char *fold_seats(const struct fold *fold, int first, int count, char *out,
                              char *scratch) {
    const char *left, *right;
    if (count == 1) {
        const char *const *part = &fold->parts[fold_first_member(fold->seating, first)];
        if (first >= fold->seating.pairs)
            return *part + fold->position;
        left = part[0] + fold->position;
        right = part[1] + fold->position;
    } else {
        char *deeper = scratch + 2 * fold->block;
        left = fold_seats(fold, first, count / 2, scratch, deeper);
        right = fold_seats(fold, first + count / 2, count / 2, scratch + fold->block, deeper);
    }
    reduction_apply(fold->reduction, out, left, right, fold->length);
    return out;
}

static NOINLINE void fold_many(const struct reduction *reduction, char *out,
                               const char *const *parts, int members, int64_t length) {
    int64_t block = min64(length, round_up(BLOCK, reduction->unit));
    struct fold fold = {reduction, parts, fold_seating(members), 0, 0, round_up(block, CACHE_LINE)};
    size_t scratch_size = 2 * (size_t)__builtin_ctz((unsigned)fold.seating.seats) * fold.block;
    char *scratch = stock_take(scratch_size);
    for (; fold.position < length; fold.position += block) {
        fold.length = min64(block, length - fold.position);
        fold_seats(&fold, 0, fold.seating.seats, out + fold.position, scratch);
    }
    stock_give(scratch, scratch_size);
}

void fold_parts(const struct reduction *reduction, char *out, const char *const *parts, int members,
                int64_t length) {
    if (!length)
        return;
    if (members == 2)
        reduction_apply(reduction, out, parts[0], parts[1], length);
    else if (members > 2)
        fold_many(reduction, out, parts, members, length);
    else if (out != parts[0])
        memcpy(out, parts[0], (size_t)length);
}
