#include "job/plan.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/settings.h"

enum error plan_start(struct job_plan *plan, int host_count) {
    if (getentropy(&plan->id, sizeof plan->id) || getentropy(plan->secret, sizeof plan->secret))
        return error_set(ERROR_OTHER, NULL, "the kernel gave no random bytes: %s", strerror(errno));
    plan->host_count = host_count;
    plan->tcp_only = strcasecmp(setting_text(SETTING_NET), "tcp") == 0;
    plan->networked = plan->tcp_only || host_count > 1;
    return ERROR_NONE;
}
