#include "launch/console.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "launch/labels.h"
#include "launch/lines.h"
#include "launch/loop.h"

enum { CONGESTED_SIZE = 256 << 10 };

struct sink {
    int fd;
    bool may_block; /* a pipe, socket or terminal for which we have only a blocking descriptor */
    bool is_broken;
    struct lines lines;
    struct event *writable, *timer; /* NULL until the first output */
};

static struct sink sinks[STREAM_COUNT];
static struct sink *sink_of[STREAM_COUNT]; /* both the same when the streams lead to one file */
static void (*on_relieved)(enum stream stream);
static void (*on_broken)(int number);
static void (*on_written)(void *unused);

static size_t backlog(const struct sink *sink) {
    return sink->lines.merged ? evbuffer_get_length(sink->lines.merged) : 0;
}

/* Returns what write did. */
static int write_some(struct sink *sink) {
    if (!sink->may_block)
        return evbuffer_write(sink->lines.merged, sink->fd);
    if (poll(&(struct pollfd){sink->fd, POLLOUT, 0}, 1, 0) > 0)
        return evbuffer_write_atmost(sink->lines.merged, sink->fd, PIPE_BUF);
    errno = EAGAIN;
    return -1;
}

static void flush(struct sink *sink) {
    while (backlog(sink) && !sink->is_broken && write_some(sink) > 0)
        continue;
    int number = errno;
    bool breaks = backlog(sink) && !sink->is_broken && number != EAGAIN;
    sink->is_broken |= breaks;
    if (sink->is_broken)
        evbuffer_drain(sink->lines.merged, SIZE_MAX);
    if (backlog(sink))
        event_add(sink->writable, NULL);
    else
        event_del(sink->writable);
    if (sink->lines.deadline)
        loop_after(sink->timer, max64(sink->lines.deadline - clock_now(), 0) / MILLISECONDS + 1);
    if (breaks)
        on_broken(number);
}

static void on_writable(void *argument) {
    struct sink *sink = argument;
    if (sink->lines.deadline && backlog(sink) >= CONGESTED_SIZE) /* we kept the speaker waiting */
        sink->lines.deadline = clock_now() + SECONDS;
    flush(sink);
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        on_relieved(stream);
    if (on_written)
        console_when_written(on_written);
}

static void on_deadline(void *argument) {
    struct sink *sink = argument;
    int64_t now = clock_now();
    if (backlog(sink) >= CONGESTED_SIZE)
        return;
    if (sink->lines.deadline && now >= sink->lines.deadline)
        lines_break(&sink->lines, now);
    flush(sink);
}

/* O_NONBLOCK on the descriptor that we inherited would change it for the shell too. */
static struct sink *ready(struct sink *sink) {
    struct stat file;
    if (sink->writable)
        return sink;
    if (fstat(sink->fd, &file) == 0 &&
        (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode) || isatty(sink->fd))) {
        char path[32];
        snprintf(path, sizeof path, "/proc/self/fd/%d", sink->fd);
        bool is_master = ptsname(sink->fd); /* opening that again would make a new terminal */
        int own = is_master ? -1 : open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        sink->may_block = own < 0;
        sink->fd = own < 0 ? sink->fd : own;
    }
    sink->lines.merged = evbuffer_new();
    sink->writable = loop_writer(sink->fd, on_writable, sink);
    sink->timer = loop_timer(on_deadline, sink);
    return sink;
}

static const char *label(int writer_id, bool continues, const char *bytes, size_t *size) {
    return writer_id < 0 ? bytes
                         : labels_add(writer_id / STREAM_COUNT, writer_id % STREAM_COUNT, continues,
                                      bytes, size);
}

void console_open(int ranks, void (*relieved)(enum stream stream), void (*broken)(int number)) {
    struct stat files[STREAM_COUNT] = {0};
    on_relieved = relieved;
    on_broken = broken;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        sinks[stream] = (struct sink){.fd = STDOUT_FILENO + stream, .lines.is_alone = ranks == 1};
        sinks[stream].lines.label = labels_are_wanted() ? label : NULL;
        fstat(sinks[stream].fd, &files[stream]);
    }
    bool is_shared = files[0].st_dev == files[1].st_dev && files[0].st_ino == files[1].st_ino;
    sink_of[STREAM_OUTPUT] = &sinks[STREAM_OUTPUT];
    sink_of[STREAM_ERRORS] = &sinks[is_shared ? STREAM_OUTPUT : STREAM_ERRORS];
}

void console_show(const struct message *output) {
    struct sink *sink = sink_of[output->stream];
    if (!output->size && !sink->writable)
        return;
    lines_add(&ready(sink)->lines, output->subject * STREAM_COUNT + output->stream, output->body,
              output->size, clock_now());
    if (!event_pending(sink->writable, EV_WRITE, NULL))
        flush(sink);
}

bool console_is_congested(enum stream stream) {
    return backlog(sink_of[stream]) >= CONGESTED_SIZE;
}

void console_finish(void) {
    for (struct sink *sink = sinks; sink < sinks + STREAM_COUNT; sink++)
        if (sink->writable) {
            lines_finish(&sink->lines);
            flush(sink);
        }
}

void console_say(const char *text, size_t size) {
    struct sink *sink = ready(sink_of[STREAM_ERRORS]);
    lines_say(&sink->lines, text, size);
    flush(sink);
}

void console_when_written(void (*written)(void *unused)) {
    on_written = written;
    if (!backlog(&sinks[STREAM_OUTPUT]) && !backlog(&sinks[STREAM_ERRORS]))
        written(NULL);
}
