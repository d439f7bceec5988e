#include "job/plan.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "base/settings.h"

enum { TASKS_PER_EXTRA_SECOND = 100, LONGEST_SECONDS = 1 << 30 };

enum error plan_start(struct job_plan *plan, int host_count) {
    if (getentropy(&plan->id, sizeof plan->id) || getentropy(plan->secret, sizeof plan->secret))
        return error_set(ERROR_OTHER, NULL, "the kernel gave no random bytes: %s", strerror(errno));
    plan->host_count = host_count;
    plan->tcp_only = strcasecmp(setting_text(SETTING_NET), "tcp") == 0 ||
                     strcasecmp(setting_text(SETTING_NET), "ofi") == 0;
    plan->networked = plan->tcp_only || host_count > 1;
    return ERROR_NONE;
}

int64_t plan_patience(int size) {
    int64_t seconds = min64(setting_number(SETTING_MEET_TIMEOUT), LONGEST_SECONDS);
    return (seconds ? seconds + max64(size, 0) / TASKS_PER_EXTRA_SECOND : LONGEST_SECONDS) *
           SECONDS;
}
