/* events.h - occurrences off the short-message path, defined in events.def, for tools to hear of.
 * The caller holds the library lock. */
#pragma once

#include <stdint.h>

#include "base/compiler.h"

enum event {
#define EVENT(name, topic, first, second, help) EVENT_##name,
#include "base/events.def"
#undef EVENT
    EVENT_COUNT
};

/* NULL while nobody listens. It only takes a note, so events may be raised anywhere. */
extern void (*event_listener)(enum event event, int64_t first, int64_t second);

static inline void event_raise(enum event event, int64_t first, int64_t second) {
    if (unlikely(event_listener))
        event_listener(event, first, second);
}
