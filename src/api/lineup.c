#include "api/lineup.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "msg/wait.h"

enum { SEARCH_NANOSECONDS = 8 }; /* for each request */

struct entry {
    uint64_t completion;
    int position;
};

static struct {
    const MPI_Request *handles; /* only compared: the array may be gone */
    struct entry *entries;
    size_t first, end, capacity;
    int turns_left; /* then a search finds what the program has added, so that nothing starves */
    int members;    /* requests that are in line, or will be when they complete */
    int last_position;
    uint32_t serial;
} line;

static void append(uint64_t completion, int position) {
    if (line.end == line.capacity) {
        line.capacity = 2 * line.capacity + LINEUP_FROM;
        line.entries = memory_resize(line.entries, line.capacity, sizeof *line.entries);
    }
    line.entries[line.end++] = (struct entry){completion, position};
}

static void on_completed(void *label) {
    if ((uint64_t)(uintptr_t)label >> 32 == line.serial)
        append(request_completions, (int)(uintptr_t)label);
}

static void enrol(const MPI_Request *handles, int position) {
    struct request *request = find_request(handles[position]);
    if (!request && handles[position] != MPI_REQUEST_NULL)
        line.turns_left = 0; /* the caller's search will explain */
    if (!request || request->phase == REQUEST_INACTIVE)
        return;
    line.members++;
    uint64_t label = (uint64_t)line.serial << 32 | (uint32_t)position;
    if (request->phase == REQUEST_DONE)
        append(request->completion, position);
    else
        request_observe(request, on_completed, (void *)(uintptr_t)label);
}

static int by_completion(const void *left, const void *right) {
    const struct entry *one = left, *other = right;
    if (one->completion != other->completion)
        return one->completion < other->completion ? -1 : 1;
    return one->position - other->position;
}

/* A program that goes back and forth between arrays would pay for each line, and use none. */
void lineup_form(const MPI_Request *handles, int count, int position) {
    line.turns_left = handles == line.handles ? count : 0;
    line.handles = handles;
    line.first = line.end = 0;
    line.members = 0;
    line.serial++;
    line.last_position = position;
    for (int i = 0; line.turns_left && i < count; i++)
        if (i != position)
            enrol(handles, i);
    if (line.end)
        qsort(line.entries, line.end, sizeof *line.entries, by_completion);
}

static bool stands(const MPI_Request *handles) {
    return line.handles == handles && line.turns_left && line.members > 0;
}

/* An entry that is out of date shows that the program has done more with the array. */
static int take_first(const MPI_Request *handles, int count) {
    if (!stands(handles) || line.first == line.end)
        return -1;
    struct entry entry = line.entries[line.first++];
    const struct request *request =
        entry.position < count ? find_request(handles[entry.position]) : NULL;
    if (!request || request->phase != REQUEST_DONE || request->completion != entry.completion) {
        line.members = 0;
        return -1;
    }
    line.turns_left--;
    line.members--;
    return line.last_position = entry.position;
}

/* Another thread may form a line of its own meanwhile. */
static bool has_moved(void *serial) {
    return line.first < line.end || line.serial != *(uint32_t *)serial;
}

static bool poll_for(int64_t nanoseconds, uint32_t serial) {
    int64_t deadline = clock_now() + nanoseconds;
    do
        wait_test();
    while (!has_moved(&serial) && clock_now() < deadline);
    return has_moved(&serial);
}

/* Before it sleeps, a wait must see what else the program has put in the array. It puts that off
 * for as long as the search would take. */
static void await_entry(const MPI_Request *handles, int count) {
    if (poll_for((int64_t)count * SEARCH_NANOSECONDS, line.serial))
        return;
    lineup_form(handles, count, INT32_MAX);
    if (stands(handles))
        wait_until(has_moved, &(uint32_t){line.serial});
}

int lineup_next(const MPI_Request *handles, int count, bool waits) {
    if (!stands(handles))
        return -1;
    if (line.last_position < count) /* a server has posted its next receive there */
        enrol(handles, line.last_position);
    line.last_position = INT32_MAX;
    if (line.first == line.end && waits)
        await_entry(handles, count);
    else if (line.first == line.end)
        wait_test();
    return take_first(handles, count);
}
