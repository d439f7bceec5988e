/* census.h - what the other threads of this process are doing, as /proc shows it. The library's own
 * threads do not count. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct census {
    bool is_traced;    /* by a debugger or the like */
    int parked;        /* threads that sleep until another thread wakes them, with no time limit */
    uint64_t switches; /* changes whenever one of those has run */
};

/* False when more than so many threads beside the caller are not parked, or that is not known. */
bool census_take(int most_unparked, struct census *census);
