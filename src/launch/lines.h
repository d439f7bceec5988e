/* lines.h - merges the output of many writers into whole lines. It does no I/O and reads no clock.
 *
 * Text without a newline, such as a prompt, is shown at once. Its writer then has the floor, and
 * the others are held until the line ends or they have waited long enough. The exception is a
 * piece that has the size of a stdio buffer: its last line was cut, and waits for its rest. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct evbuffer;
struct writer;

struct lines {
    /* The owner sets these, and zeroes the rest. */
    struct evbuffer *merged;
    bool is_alone; /* there is one rank, so nothing is worth holding for its size */
    /* If not NULL, it gives the bytes to merge for those written. continues: a line is open. */
    const char *(*label)(int writer_id, bool continues, const char *bytes, size_t *size);

    int64_t deadline; /* when to call lines_break; 0 for never */
    struct writer *writers, *waiting, *speaker;
    size_t held;        /* bytes, of all writers */
    size_t open_length; /* of the unfinished line at the end of what was merged */
};

/* Takes what one writer wrote; a size of 0 says that it has ended. now is in nanoseconds. */
void lines_add(struct lines *lines, int writer_id, const char *bytes, size_t size, int64_t now);

/* Takes the floor from the writer that has it. */
void lines_break(struct lines *lines, int64_t now);

/* Merges all that is held, and forgets the writers. */
void lines_finish(struct lines *lines);

/* Adds text of our own, on a fresh line. */
void lines_say(struct lines *lines, const char *text, size_t size);
