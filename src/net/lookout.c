#include "net/lookout.h"

#include "base/clock.h"
#include "boot/roll.h"
#include "net/dial.h"

#define QUIET_START (500 * MILLISECONDS) /* a short job needs no further connections */

static int64_t first_look;
static bool is_ending;
static struct peer *watched;

void lookout_start(void) {
    first_look = boot_job.is_unattended ? clock_now() + QUIET_START : 0;
    is_ending = false;
    watched = NULL;
}

static void watch_next_host(void) {
    const struct job_plan *plan = &boot_job.segment->plan;
    if (watched || plan->host_count == 1)
        return;
    watched = peer_of(segment_first_rank_on(boot_job.segment, (plan->host + 1) % plan->host_count));
    const struct tcp_link *link = connection_link(watched);
    if (!link->out && !link->dial)
        dial_begin(watched);
}

void lookout_look(void) {
    if (boot_job.is_unattended && clock_now() >= first_look && roll_patrol() && !is_ending)
        watch_next_host();
}

void lookout_prepare_for_end(void) {
    if (boot_job.is_unattended && boot_job.place.local == 0 && !is_ending)
        watch_next_host();
    is_ending = true;
}

void lookout_stop_calling(void) {
    is_ending = true;
}

bool lookout_is_posted(void) {
    return !watched || !watched->tcp->dial;
}
