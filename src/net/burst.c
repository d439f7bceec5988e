#include "net/burst.h"

#include "base/clock.h"
#include "net/connection.h"
#include "net/reminder.h"

#define BURST_GAP (20 * MICROSECONDS)
#define HOLD_TIME (90 * MICROSECONDS)

enum { BURST_LIMIT = 64 << 10 };

unsigned burst_polls;

void burst_note_write(struct burst *burst, bool sent) {
    burst->held_back = 0;
    burst->written_in_poll = burst_polls;
    burst->written_at = sent ? clock_now() : burst->written_at;
}

bool burst_holds(struct burst *burst, const struct transfer *transfer, void (*flush_all)(void)) {
    if (!burst->held_back &&
        (burst->written_in_poll != burst_polls || clock_now() - burst->written_at > BURST_GAP))
        return false;
    burst->held_back += (int64_t)sizeof(struct frame) + transfer->end - transfer->position;
    return burst->held_back < BURST_LIMIT && reminder_set(flush_all, HOLD_TIME);
}
