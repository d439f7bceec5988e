/* habits.h - what the user's shell has set for its commands beside variables, and a login to
 * another host would lose: `umask`, `ulimit -s` and `ulimit -c`. */
#pragma once

#include <stdint.h>

struct habits {
    uint64_t file_mask;
    uint64_t limits[2]; /* the soft ones, in the order above */
};

struct habits habits_read(void);

/* For this process and its children. A limit is only raised, as far as this host allows. */
void habits_adopt(const struct habits *habits);
