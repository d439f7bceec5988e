#include "launch/lines.h"

#include <event2/buffer.h>
#include <uthash.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/memory.h"

/* Whole lines wait less than the starts of lines, which may yet be finished in the meantime. */
#define LINE_PATIENCE (1 * SECONDS)
#define FRAGMENT_PATIENCE (3 * SECONDS)
enum {
    C_BUFFER = 4096,
    CXX_BUFFER = 8191,
    MAX_CUT_LINE = 1 << 20,
    MAX_HELD = 64 << 20,
    MAX_TEXT_LINE = 4096, /* a longer one may be binary data, to which we never add a byte */
};

struct writer {
    int id;
    struct evbuffer *held;
    size_t whole; /* how many of those bytes are whole lines */
    bool was_cut, has_ended, is_waiting;
    bool is_in_line; /* its last byte was no newline */
    bool was_broken; /* we ended its line for it */
    struct writer *prev, *next;
    UT_hash_handle hh;
};

static void merge(struct lines *lines, struct writer *writer, size_t size) {
    lines->open_length = writer->whole ? size - writer->whole : lines->open_length + size;
    lines->held -= size;
    writer->whole = 0;
    evbuffer_remove_buffer(writer->held, lines->merged, size);
}

static void merge_all(struct lines *lines, struct writer *writer) {
    merge(lines, writer, evbuffer_get_length(writer->held));
}

static bool wants_floor(const struct writer *writer) {
    size_t length = evbuffer_get_length(writer->held);
    return writer->whole || (length && (!writer->was_cut || length > MAX_CUT_LINE));
}

static void set_waiting(struct lines *lines, struct writer *writer, bool is_waiting) {
    if (is_waiting && !writer->is_waiting)
        DL_APPEND(lines->waiting, writer);
    if (!is_waiting && writer->is_waiting)
        DL_DELETE(lines->waiting, writer);
    writer->is_waiting = is_waiting;
}

/* Nobody has the floor: whole lines go first, then one writer may leave a line open. */
static void pass_floor(struct lines *lines, int64_t now) {
    struct writer *writer, *following;
    DL_FOREACH_SAFE(lines->waiting, writer, following) {
        merge(lines, writer, writer->whole);
        set_waiting(lines, writer, wants_floor(writer));
    }
    lines->speaker = NULL;
    while (lines->waiting && !lines->speaker) {
        writer = lines->waiting;
        set_waiting(lines, writer, false);
        merge_all(lines, writer);
        lines->speaker = writer->has_ended ? NULL : writer;
    }
    lines->deadline = lines->waiting ? now + FRAGMENT_PATIENCE : 0;
}

void lines_break(struct lines *lines, int64_t now) {
    if (lines->speaker && lines->open_length < MAX_TEXT_LINE) {
        lines_say(lines, "", 0);
        lines->speaker->was_broken = true;
    }
    pass_floor(lines, now);
}

static struct writer *find_writer(struct lines *lines, int id, bool may_add) {
    struct writer *writer;
    HASH_FIND_INT(lines->writers, &id, writer);
    if (writer || !may_add)
        return writer;
    writer = memory_zeroed(1, sizeof *writer);
    writer->id = id;
    writer->held = evbuffer_new();
    HASH_ADD_INT(lines->writers, id, writer);
    return writer;
}

static void hold(struct lines *lines, struct writer *writer, const char *bytes, size_t size) {
    writer->has_ended = size == 0;
    writer->was_cut = size && !lines->is_alone && (size % C_BUFFER == 0 || size % CXX_BUFFER == 0);
    if (!size)
        return;
    if (writer->was_broken && *bytes == '\n')
        bytes++, size--;
    bool continues = writer->is_in_line && !writer->was_broken;
    writer->was_broken = false;
    writer->is_in_line = size && bytes[size - 1] != '\n';
    if (lines->label && size)
        bytes = lines->label(writer->id, continues, bytes, &size);
    const char *newline = memrchr(bytes, '\n', size);
    if (newline)
        writer->whole = evbuffer_get_length(writer->held) + (size_t)(newline + 1 - bytes);
    evbuffer_add(writer->held, bytes, size);
    lines->held += size;
}

void lines_add(struct lines *lines, int writer_id, const char *bytes, size_t size, int64_t now) {
    struct writer *writer = find_writer(lines, writer_id, size > 0);
    if (!writer)
        return;
    hold(lines, writer, bytes, size);
    if (writer == lines->speaker) {
        bool goes_on = !writer->whole && !writer->has_ended;
        merge(lines, writer, writer->whole ? writer->whole : evbuffer_get_length(writer->held));
        if (goes_on && lines->deadline &&
            size >= C_BUFFER) /* no prompt: a long line in full flow */
            lines->deadline = now + FRAGMENT_PATIENCE;
        if (goes_on)
            return;
        lines->speaker = NULL;
    }
    set_waiting(lines, writer, wants_floor(writer));
    if (!lines->speaker || lines->held > MAX_HELD) {
        pass_floor(lines, now);
    } else if (writer->is_waiting) {
        bool is_urgent = writer->whole && lines->open_length < MAX_TEXT_LINE;
        int64_t deadline = now + (is_urgent ? LINE_PATIENCE : FRAGMENT_PATIENCE);
        if (!lines->deadline || deadline < lines->deadline)
            lines->deadline = deadline;
    }
}

void lines_finish(struct lines *lines) {
    struct writer *writer = lines->writers;
    HASH_CLEAR(hh, lines->writers);
    while (writer) {
        struct writer *next = writer->hh.next;
        merge_all(lines, writer);
        evbuffer_free(writer->held);
        free(writer);
        writer = next;
    }
    lines->waiting = lines->speaker = NULL;
    lines->deadline = 0;
}

void lines_say(struct lines *lines, const char *text, size_t size) {
    if (lines->open_length)
        evbuffer_add(lines->merged, "\n", 1);
    lines->open_length = 0;
    evbuffer_add(lines->merged, text, size);
}
