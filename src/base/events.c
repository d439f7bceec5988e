#include "base/events.h"

void (*event_listener)(enum event event, int64_t first, int64_t second);
