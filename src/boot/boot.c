#include "boot/boot.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/settings.h"
#include "boot/foreign.h"
#include "boot/ticket.h"
#include "job/config.h"
#include "job/network.h"
#include "job/plan.h"

struct boot_job boot_job = {.listener = -1, .segment_file = -1};
static bool counts_on_all;

static enum error join_alone(struct boot_job *job) {
    struct job_plan plan = {.size = 1,
                            .universe_size = 1,
                            .local_count = 1,
                            .max_local_count = 1,
                            .run_count = 1,
                            .keeper_pid = getpid()};
    struct segment_source source;
    enum error error = plan_start(&plan, 1);
    if (!error)
        error = segment_create(&plan, &(struct job_run){.count = 1}, &source, &job->segment);
    if (error)
        return error;
    if (source.fd >= 0)
        close(source.fd);
    if (plan.networked)
        error = network_open(1, true, segment_card(job->segment, 0), &job->listener);
    if (error)
        segment_unmap(job->segment);
    return error;
}

static void abort_on_fatal_error(void) {
    boot_abort(1, "MPI could not go on", NULL, error_cause(), error_fix());
}

enum error boot_join(bool needs_all) {
    struct boot_job job = {.listener = -1, .segment_file = -1};
    enum error error = config_load_for_library();
    if (!error)
        error = settings_check();
    if (!error)
        error = ticket_is_held() ? ticket_claim(&job, needs_all) : foreign_join(&job);
    if (!error && !job.segment)
        error = join_alone(&job);
    if (error)
        return error;
    int program = job.place.program; /* a foreign launcher tells each rank only its own */
    job.place = segment_place(job.segment, job.rank);
    job.place.program += program;
    boot_job = job;
    counts_on_all = needs_all;
    error_on_fatal(abort_on_fatal_error);
    return ERROR_NONE;
}

const struct card *boot_card(int host) {
    const struct card *card = segment_card(boot_job.segment, host);
    if (boot_job.is_unattended && !__atomic_load_n(&card->address_count, __ATOMIC_ACQUIRE))
        foreign_fetch_card(host);
    return card;
}

void boot_need_all(void) {
    if (!counts_on_all)
        ticket_tell(CLAIM_NEED_ALL);
    counts_on_all = true;
}

void boot_leave(void) {
    foreign_leave();
    ticket_tell(CLAIM_LEAVE);
}

void boot_return(void) {
    foreign_return();
    ticket_tell(CLAIM_RETURN);
}

void boot_abort(int status, const char *what, const char *detail, const char *cause,
                const char *fix) {
    struct report report;
    report_fill(&report, status, what, detail, cause, fix);
    fflush(stdout); /* what the program printed last often says why it gives up */
    fflush(stderr);
    if (!ticket_abort(&report)) {
        char host[CARD_NAME_SIZE] = "";
        char place[CARD_NAME_SIZE + 32];
        gethostname(host, sizeof host - 1);
        if (boot_job.segment)
            snprintf(place, sizeof place, " on rank %d on %s", boot_job.rank, host);
        else
            snprintf(place, sizeof place, " on %s", host);
        foreign_abort(&report, place);
    }
    _exit(report.status); /* the program's exit handlers might call MPI again */
}
