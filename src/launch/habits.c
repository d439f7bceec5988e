#include "launch/habits.h"

#include <sys/resource.h>
#include <sys/stat.h>

#include "base/compiler.h"

static const int resources[] = {RLIMIT_STACK, RLIMIT_CORE};

struct habits habits_read(void) {
    struct habits habits = {.file_mask = umask(0)};
    umask((mode_t)habits.file_mask);
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        struct rlimit limit;
        getrlimit(resources[i], &limit);
        habits.limits[i] = limit.rlim_cur;
    }
    return habits;
}

void habits_adopt(const struct habits *habits) {
    umask((mode_t)habits->file_mask);
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        struct rlimit limit;
        getrlimit(resources[i], &limit);
        if (habits->limits[i] > limit.rlim_cur)
            limit.rlim_cur =
                habits->limits[i] < limit.rlim_max ? habits->limits[i] : limit.rlim_max;
        setrlimit(resources[i], &limit);
    }
}
