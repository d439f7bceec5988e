/* counters.h - figures about this process, defined in counters.def, for tools to read.
 * The caller holds the library lock. */
#pragma once

#include <stdint.h>

enum counter {
#define COUNTER(name, kind, topic, help) COUNTER_##name,
#include "base/counters.def"
#undef COUNTER
    COUNTER_COUNT
};

enum counter_kind {
    COUNTER_IS_TOTAL,  /* of occurrences */
    COUNTER_IS_AMOUNT, /* a sum that only grows */
    COUNTER_IS_LEVEL,  /* rises and falls */
};

extern int64_t counters[COUNTER_COUNT];
