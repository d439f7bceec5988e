#include "coll/direct.h"

#include "base/memory.h"
#include "base/stock.h"
#include "boot/boot.h"
#include "coll/blocks.h"
#include "coll/fold.h"
#include "coll/plan.h"
#include "net/copy.h"

enum {
    CALLS_BEFORE_BOARD = 4, /* a communicator that is hardly used is not worth one */
    CALLS_BEFORE_RETRY = 1024,
    EXTRA_READS = 8 << 10, /* bytes that are cheaper to read than a second step is */
    EXTRA_READS_CROWDED = 64 << 10,
};

static bool may_have_board(struct context *context) {
    return team_hosts(context)->local_count > 1 && !boot_job.segment->plan.tcp_only;
}

static void open_board(struct context *context, const struct team *host, const int *indexes) {
    context->coll->board = board_open(host, indexes);
    context->coll->all_on_board = team_hosts(context)->count == 1;
}

void coll_start(struct context *world) {
    if (!may_have_board(world))
        return;
    struct team all = team_aside(world);
    struct levels levels = team_levels(&all, 0);
    open_board(world, &levels.host, NULL);
}

struct board *direct_seek_board(struct context *context) {
    if (!may_have_board(context) ||
        ++context->coll->calls_without_board % CALLS_BEFORE_RETRY != CALLS_BEFORE_BOARD)
        return NULL;
    struct team all = team_aside(context);
    struct schedule *schedule = schedule_begin_on(all, COLL_BLOCKING, NULL);
    struct team host = team_levels(&all, 0).host;
    int *indexes = memory_allocate((size_t)host.size * sizeof *indexes);
    indexes[host.rank] = board_take_sheet(host.size);
    plan_allgather_evenly(schedule, &host, (char *)indexes, sizeof *indexes);
    schedule_end(schedule);

    bool all_have_one = true;
    for (int i = 0; i < host.size; i++)
        all_have_one &= indexes[i] >= 0;
    if (all_have_one)
        open_board(context, &host, indexes);
    else if (indexes[host.rank] >= 0)
        board_return_sheet(indexes[host.rank]);
    free(indexes);
    return context->coll->board;
}

/* Only the last to arrive can end everyone's wait, so waking comes after the wait. */
static inline void meet(struct board *board) {
    board_await(board, BOARD_EVERYONE);
    board_wake(board, BOARD_EVERYONE);
}

static inline void take(struct buffer *to, int64_t position, const char *post, int64_t length) {
    length = min64(length, to->size - position);
    if (length > BOARD_CELL_BYTES || to->type)
        copy_shared_to_buffer(to, position, post, max64(length, 0));
    else if (length > 0)
        copy_short(to->address + position, post, (size_t)length);
}

static COLD enum error mismatch(struct board *board, int member, int64_t expected) {
    return blocks_mismatch(board->members[member].rank, board_total(board, member), expected);
}

static inline enum error check_totals(struct board *board, int64_t total) {
    for (int i = 0; i < board->size; i++)
        if (i != board->rank && unlikely(board_total(board, i) != total))
            return mismatch(board, i, total);
    return ERROR_NONE;
}

void direct_barrier(struct board *board) {
    board_reserve(board, 0);
    board_post(board, 0);
    meet(board);
    board_finish(board);
}

/* For data that flows one way. Readers who wait for a core gain nothing from an early start. */
static inline int64_t stream_piece(const struct board *board, int64_t total) {
    return board->crowded ? BOARD_SHUTTLE : copy_piece_length(total);
}

/* When everyone waits in each step, steps should be few, unless short ones can use shuttles. */
static inline int64_t round_piece(const struct board *board) {
    return board->size == 2 ? BOARD_SHUTTLE : BOARD_POST_LIMIT;
}

enum error direct_bcast(struct board *board, struct buffer data, int root) {
    enum error error = ERROR_NONE;
    int64_t total = data.size, position = 0;
    do {
        if (board->rank != root) {
            board_await(board, root);
            total = board_total(board, root);
        }
        int64_t length = min64(stream_piece(board, total), total - position);
        if (board->rank == root)
            board_post_from(board, &data, position, length);
        else
            take(&data, position, board_data(board, root), length);
        if (unlikely(total > data.size))
            error = mismatch(board, root, data.size);
        board_finish(board);
        if (board->rank == root)
            board_wake(board, BOARD_EVERYONE);
        position += length;
    } while (position < total);
    return error;
}

FLATTEN NOINLINE enum error direct_allgather(struct board *board, struct buffer in,
                                             const struct coll_data *out) {
    enum error error = ERROR_NONE;
    int64_t piece = round_piece(board), position = 0, longest = in.size;
    struct buffer own = blocks_at(out, board->rank);
    bool copies_own = in.type != own.type || in.address != own.address;
    do {
        int64_t length = min64(piece, max64(in.size - position, 0));
        board_post_from(board, &in, position, length);
        if (copies_own && !in.type)
            take(&own, position, (char *)((intptr_t)in.address + position), length);
        else if (copies_own && !position)
            buffer_copy(&own, &in, min64(in.size, own.size));
        meet(board);
        for (int turn = 1; turn < board->size; turn++) {
            int member = board->rank + turn - (board->rank + turn < board->size ? 0 : board->size);
            struct buffer block = blocks_at(out, member);
            int64_t total = board_total(board, member);
            take(&block, position, board_data(board, member), min64(piece, total - position));
            longest = max64(longest, total);
            if (unlikely(total > block.size))
                error = mismatch(board, member, block.size);
        }
        board_finish(board);
        position += piece;
    } while (position < longest);
    return in.size > own.size ? blocks_mismatch(board->rank, in.size, own.size) : error;
}

/* Where a member finds its part of another's post, which has a part for everyone but its poster. */
static inline int64_t part_at(int member, int poster, int64_t length) {
    return (member - (member > poster)) * length;
}

static inline int64_t part_limit(const struct board *board, int64_t unit) {
    return round_piece(board) / max64(board->size - 1, 1) / unit * unit;
}

FLATTEN NOINLINE enum error direct_alltoall(struct board *board, const struct coll_data *in,
                                            const struct coll_data *out) {
    struct buffer own_in = blocks_at(in, board->rank), own_out = blocks_at(out, board->rank);
    int64_t total = own_in.size, position = 0;
    int64_t limit = total <= CACHE_LINE ? total : part_limit(board, CACHE_LINE);
    enum error error = ERROR_NONE;
    do {
        int64_t length = min64(limit, total - position);
        char *post = board_reserve(board, (board->size - 1) * length);
        for (int i = 0; i < board->size; i++) {
            struct buffer block = blocks_at(in, i);
            if (i != board->rank)
                copy_buffer_to_shared(post + part_at(i, board->rank, length), &block, position,
                                      length);
        }
        board_post(board, total);
        if (!position && in != out)
            buffer_copy(&own_out, &own_in, min64(total, own_out.size));
        meet(board);
        error = check_totals(board, total);
        for (int i = 0; i < board->size && !error; i++) {
            struct buffer block = blocks_at(out, i);
            if (i != board->rank)
                take(&block, position, board_data(board, i) + part_at(board->rank, i, length),
                     length);
        }
        board_finish(board);
        position += length;
    } while (position < total && !error);
    return total > own_out.size ? blocks_mismatch(board->rank, total, own_out.size) : error;
}

/* Folds the others' posts, from offset on, with this rank's own part. */
static inline void fold_posts(struct board *board, const struct reduction *reduction, char *out,
                              const char *own, int64_t offset, int64_t length) {
    for (int i = 0; i < board->size; i++)
        board->parts[i] = i == board->rank ? own : board_data(board, i) + offset;
    fold_parts(reduction, out, board->parts, board->size, length);
}

/* One step: whoever needs the result reads everyone's data. */
static inline enum error reduce_whole(struct board *board, const struct reduction *reduction,
                                      const struct buffer *in, char *out, int root,
                                      int64_t position, int64_t length) {
    enum error error = ERROR_NONE;
    if (root != board->rank)
        board_post_from(board, in, position, length);
    if (root == BOARD_EVERYONE || root == board->rank) {
        board_await(board, BOARD_EVERYONE);
        if (root == BOARD_EVERYONE)
            board_wake(board, BOARD_EVERYONE);
        error = check_totals(board, in->size);
        if (likely(!error && length))
            fold_posts(board, reduction, out + position, in->address + position, 0, length);
    } else {
        board_wake(board, root);
    }
    board_finish(board);
    return error;
}

/* Two steps: each member reduces a slice, and whoever needs the result collects the slices. */
static enum error reduce_in_slices(struct board *board, const struct reduction *reduction,
                                   const struct buffer *in, char *out, int root, int64_t position,
                                   int64_t length) {
    int64_t slice = round_up(round_up(divide_up(length, board->size), CACHE_LINE), reduction->unit);
    int64_t start = min64(board->rank * slice, length), end = min64(start + slice, length);
    const char *piece = in->address + position;
    char *post = board_reserve(board, length);
    copy_shared(post, piece, (size_t)start);
    copy_shared(post + end, piece + end, (size_t)(length - end));
    board_post(board, in->size);
    meet(board);
    enum error error = check_totals(board, in->size);
    bool collects = root == BOARD_EVERYONE || root == board->rank;
    char *result = collects ? out + position + start : stock_take((size_t)slice);
    if (!error)
        fold_posts(board, reduction, result, piece + start, start, end - start);
    board_finish(board);

    if (!error) {
        if (root != board->rank)
            board_post_from(board, &(struct buffer){result, NULL, in->size}, 0, end - start);
        if (collects)
            meet(board);
        else
            board_wake(board, root);
        for (int i = 0; collects && i * slice < length; i++)
            if (i != board->rank)
                memcpy(out + position + i * slice, board_data(board, i),
                       (size_t)min64(slice, length - i * slice));
        board_finish(board);
    }
    if (!collects)
        stock_give(result, (size_t)slice);
    return error;
}

static NOINLINE enum error reduce_long(struct board *board, const struct reduction *reduction,
                                       const struct buffer *in, char *out, int root) {
    /* Slices spread the root's work over cores, which only helps when there are cores. */
    bool sliced =
        (board->size - 2) * in->size > (board->crowded ? EXTRA_READS_CROWDED : EXTRA_READS) &&
        (root == BOARD_EVERYONE || !board->crowded);
    int64_t piece =
        sliced || root == BOARD_EVERYONE ? round_piece(board) : stream_piece(board, in->size);
    piece = max64(piece / reduction->unit, 1) * reduction->unit;
    enum error error = ERROR_NONE;
    for (int64_t position = 0; position < in->size && !error; position += piece) {
        int64_t length = min64(piece, in->size - position);
        error = sliced ? reduce_in_slices(board, reduction, in, out, root, position, length)
                       : reduce_whole(board, reduction, in, out, root, position, length);
    }
    return error;
}

enum error direct_reduce(struct board *board, const struct reduction *reduction, struct buffer in,
                         char *out, int root) {
    return likely(in.size <= BOARD_CELL_BYTES)
               ? reduce_whole(board, reduction, &in, out, root, 0, in.size)
               : reduce_long(board, reduction, &in, out, root);
}

static int64_t longest_block(const struct board *board, const int64_t *starts) {
    int64_t longest = 0;
    for (int i = 0; i < board->size; i++)
        longest = max64(longest, starts[i + 1] - starts[i]);
    return longest;
}

enum error direct_reduce_scatter(struct board *board, const struct reduction *reduction,
                                 struct buffer in, char *out, const int64_t *starts) {
    int64_t longest = longest_block(board, starts);
    int64_t part = min64(longest, max64(part_limit(board, reduction->unit), reduction->unit));
    enum error error = ERROR_NONE;
    for (int64_t position = 0; position < longest && !error; position += part) {
        char *post = board_reserve(board, (board->size - 1) * part);
        for (int i = 0; i < board->size; i++) {
            int64_t length = min64(part, starts[i + 1] - starts[i] - position);
            if (i != board->rank && length > 0)
                copy_shared(post + part_at(i, board->rank, part), in.address + starts[i] + position,
                            (size_t)length);
        }
        board_post(board, in.size);
        meet(board);
        error = check_totals(board, in.size);
        int64_t start = starts[board->rank] + position;
        int64_t length = min64(part, starts[board->rank + 1] - start);
        if (length > 0 && !error) {
            for (int i = 0; i < board->size; i++)
                board->parts[i] = i == board->rank
                                      ? in.address + start
                                      : board_data(board, i) + part_at(board->rank, i, part);
            fold_parts(reduction, out + position, board->parts, board->size, length);
        }
        board_finish(board);
    }
    return error;
}
