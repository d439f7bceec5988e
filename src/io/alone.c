#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/lock.h"
#include "base/numbers.h"
#include "base/stock.h"
#include "io/agree.h"
#include "io/passage.h"

enum {
    STAGE = 512 << 10,       /* for data that is scattered in memory */
    SIEVE = 128 << 10,       /* stays in a core's cache between its two copies */
    REQUEST_COST = 16 << 10, /* reading this much more costs about as much as one more request */
    PIECES_AT_ONCE = 128,
};

struct mover {
    const struct view *view;
    struct traffic traffic;
    char *stage, *sieve; /* NULL when not needed */
};

/* These three return how many bytes they moved. */
static int64_t move_pieces(struct mover *mover, char *bytes, int64_t position, int64_t length) {
    const struct view *view = mover->view;
    struct piece pieces[PIECES_AT_ONCE];
    int64_t done = 0;
    while (done < length) {
        int count =
            buffer_pieces(&view->stream, position + done, length - done, pieces, PIECES_AT_ONCE);
        for (const struct piece *piece = pieces; piece < pieces + count; piece++) {
            int64_t moved = system_move(&mover->traffic, bytes + done, piece->length,
                                        view->origin + piece->offset);
            done += moved;
            if (moved < piece->length)
                return done;
        }
    }
    return done;
}

static int64_t read_through_sieve(struct mover *mover, char *bytes, int64_t position,
                                  int64_t length, struct piece span) {
    const struct view *view = mover->view;
    int64_t got = system_move(&mover->traffic, mover->sieve, span.length, span.offset);
    length = view_search(view, span.offset + got, position, position + length) - position;
    struct buffer stream = view->stream;
    stream.address = (char *)((intptr_t)mover->sieve + view->origin - span.offset);
    buffer_read(&stream, position, bytes, length);
    return length;
}

static int64_t move_bytes(struct mover *mover, char *bytes, int64_t position, int64_t length) {
    const struct view *view = mover->view;
    if (!mover->sieve)
        return move_pieces(mover, bytes, position, length);
    int64_t done = 0;
    while (done < length) {
        int64_t start = position + done, first = view_offset(view, start);
        int64_t limit = first + min64(SIEVE, INT64_MAX - first);
        int64_t step = view_search(view, limit, start, start + min64(SIEVE, length - done)) - start;
        struct piece span = view_span(view, start, step);
        int64_t gaps = span.length - step;
        int64_t moved = gaps && gaps < step / view->mean_piece * REQUEST_COST
                            ? read_through_sieve(mover, bytes + done, start, step, span)
                            : move_pieces(mover, bytes + done, start, step);
        done += moved;
        if (moved < step)
            break;
    }
    return done;
}

static void move_data(struct mover *mover, struct passage *passage) {
    const struct buffer *data = &passage->data;
    if (!mover->stage) {
        passage->done = move_bytes(mover, data->address, passage->position, data->size);
        return;
    }
    while (passage->done < data->size) {
        int64_t step = min64(STAGE, data->size - passage->done);
        if (passage->writing)
            buffer_read(data, passage->done, mover->stage, step);
        int64_t moved = move_bytes(mover, mover->stage, passage->position + passage->done, step);
        if (!passage->writing)
            buffer_write(data, passage->done, mover->stage, moved);
        passage->done += moved;
        if (moved < step)
            break;
    }
}

static void move_atomically(struct mover *mover, struct passage *passage) {
    struct file *file = passage->file;
    struct piece span = view_span(&file->view, passage->position, passage->data.size);
    struct flock range = {.l_type = passage->writing ? F_WRLCK : F_RDLCK,
                          .l_start = span.offset,
                          .l_len = span.length};
    pthread_mutex_lock(&file->atomic_turn);
    if (TEMP_FAILURE_RETRY(fcntl(file->fd, F_OFD_SETLKW, &range)) == 0) {
        move_data(mover, passage);
        range.l_type = F_UNLCK;
        if (fcntl(file->fd, F_OFD_SETLK, &range) != 0)
            mover->traffic.fault = errno;
    } else {
        mover->traffic.fault = errno;
    }
    pthread_mutex_unlock(&file->atomic_turn);
}

static bool may_sieve(const struct passage *passage) {
    const struct file *file = passage->file;
    return !passage->writing && file->hints.sieve_reads != CHOICE_DISABLE &&
           file->view.mean_piece < min64(passage->data.size, SIEVE) &&
           passage->position + passage->data.size <= file->view.ascending;
}

void passage_alone(struct passage *passage) {
    struct file *file = passage->file;
    if (!passage->data.size)
        return;
    struct mover mover = {.view = &file->view,
                          .traffic = {.fd = file->fd, .writing = passage->writing},
                          .stage = passage->data.type ? stock_take(STAGE) : NULL,
                          .sieve = may_sieve(passage) ? stock_take(SIEVE) : NULL};
    lock_leave();
    if (file->atomic)
        move_atomically(&mover, passage);
    else
        move_data(&mover, passage);
    lock_enter();
    passage->fault = agree_fault(file, mover.traffic.fault);
    system_count(&mover.traffic);
    if (mover.stage)
        stock_give(mover.stage, STAGE);
    if (mover.sieve)
        stock_give(mover.sieve, SIEVE);
}
