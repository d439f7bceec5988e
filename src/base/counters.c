#include "base/counters.h"

int64_t counters[COUNTER_COUNT];
