#include "launch/diagnosis.h"

#include <string.h>
#include <utlist.h>

#include "base/memory.h"
#include "base/settings.h"
#include "launch/agent.h"
#include "launch/console.h"
#include "launch/debugger.h"
#include "launch/errand.h"
#include "launch/loop.h"
#include "launch/proof.h"
#include "launch/view.h"

enum {
    DEADLOCK_STATUS = 35,
    VIEW_PATIENCE_MS = (ERRAND_SECONDS + 1) * 1000,
};

struct survey {
    struct survey *next;
    int number;
    struct view *view;
    bool *is_answered; /* by host */
    int unanswered;
    struct event *timer;
    void (*seen)(const char *lines, void *argument);
    void *argument;
};

static struct {
    struct proof proof;
    bool is_proving, ends_jobs, has_noted;
    bool *is_vacated; /* by host; NULL until the ranks start */
    struct survey *surveys;
    char *details;
    int details_status;
    void (*explained)(void);
} diagnosis;

void diagnosis_begin(void) {
    size_t hosts = (size_t)agent.job.plan.host_count;
    const char *policy = setting_text(SETTING_DEADLOCK);
    diagnosis.proof.host_count = (int)hosts;
    diagnosis.proof.tallies = memory_zeroed(hosts, sizeof(struct tally));
    diagnosis.is_vacated = memory_zeroed(hosts, sizeof(bool));
    diagnosis.is_proving = strcasecmp(policy, "off") != 0;
    diagnosis.ends_jobs = strcasecmp(policy, "report") != 0 && !debugger_is_present();
    debugger_hold_ranks();
}

void diagnosis_end(void) {
    diagnosis.is_proving = false;
}

static void conclude(void *argument) {
    struct survey *survey = argument;
    LL_DELETE(diagnosis.surveys, survey);
    loop_forget(&survey->timer);
    char *lines = view_finish(survey->view);
    survey->seen(lines, survey->argument);
    free(lines);
    free(survey->is_answered);
    free(survey);
}

static void count_answer(struct survey *survey, int host) {
    if (!survey->is_answered[host] && --survey->unanswered == 0)
        loop_after(survey->timer, 0);
    survey->is_answered[host] = true;
}

static void count_vacated(struct survey *survey, int host) {
    const struct job_run *runs = agent.job.runs;
    for (const struct job_run *run = runs; run < runs + agent.job.plan.run_count; run++)
        for (int i = 0; run->host == host && i < run->count; i++)
            view_set(survey->view, run->first_rank + i, agent.job.hosts.items[host], -1,
                     "exited\n");
    count_answer(survey, host);
}

void diagnosis_view(void (*seen)(const char *lines, void *argument), void *argument) {
    static int surveys;
    if (!diagnosis.is_vacated) {
        seen("", argument);
        return;
    }
    int hosts = agent.job.plan.host_count;
    struct survey *survey = memory_allocate(sizeof *survey);
    *survey = (struct survey){.number = ++surveys,
                              .view = view_create(agent.job.plan.size),
                              .is_answered = memory_zeroed((size_t)hosts, sizeof(bool)),
                              .unanswered = hosts,
                              .timer = loop_timer(conclude, survey),
                              .seen = seen,
                              .argument = argument};
    LL_PREPEND(diagnosis.surveys, survey);
    loop_after(survey->timer, VIEW_PATIENCE_MS);
    for (int host = 0; host < hosts; host++)
        if (diagnosis.is_vacated[host])
            count_vacated(survey, host);
    agent_obey(&(struct message){.type = MESSAGE_INSPECT, .number = survey->number});
}

static void hear_sightings(const struct message *news) {
    struct survey *survey;
    LL_SEARCH_SCALAR(diagnosis.surveys, survey, number, news->number);
    if (!survey)
        return;
    view_add(survey->view, agent.job.hosts.items[news->subject], news->body, news->size);
    count_answer(survey, news->subject);
}

static void hear_vacated(int host) {
    diagnosis.is_vacated[host] = true;
    for (struct survey *survey = diagnosis.surveys; survey; survey = survey->next)
        if (!survey->is_answered[host])
            count_vacated(survey, host);
}

static void keep_details(int status, const char *lines) {
    if (diagnosis.details)
        return;
    diagnosis.details = memory_copy_text(lines);
    diagnosis.details_status = status;
}

static void on_explained(const char *lines, void *status) {
    keep_details((int)(intptr_t)status, lines);
    diagnosis.explained();
}

void diagnosis_explain(int status, void (*done)(void)) {
    diagnosis_end();
    diagnosis.explained = done;
    diagnosis_view(on_explained, (void *)(intptr_t)status);
}

const char *diagnosis_details(int status) {
    return diagnosis.details && diagnosis.details_status == status ? diagnosis.details : "";
}

static void hear_postmortem(const struct message *news) {
    char *lines = NULL;
    size_t size;
    FILE *output = news->size ? open_memstream(&lines, &size) : NULL;
    if (!output)
        return;
    char *text = memory_format("  %.*s", (int)news->size, (const char *)news->body);
    view_print_lines(text, output);
    fclose(output);
    keep_details(news->number, lines);
    free(text);
    free(lines);
}

static void end_job(const char *lines, void *unused) {
    (void)unused;
    struct report report;
    keep_details(DEADLOCK_STATUS, lines);
    report_fill(&report, DEADLOCK_STATUS, "the job was ended because of a deadlock", NULL,
                "every rank waits for another, and no message is on its way",
                "make the calls below match; MUSTER_DEADLOCK=report leaves such a job running");
    agent_fail(&report, "", true);
}

static void note(const char *lines, void *unused) {
    (void)unused;
    uint32_t doubts = diagnosis.proof.doubts;
    const char *what = doubts & DOUBT_THREADS
                           ? "the job seems to be in a deadlock, but has threads that may call MPI"
                       : doubts & DOUBT_TRACED ? "the job is in a deadlock, but a rank is traced"
                                               : "the job is in a deadlock";
    char *text = memory_format("muster: note: %s. It is left running.\n%s", what, lines);
    if (diagnosis.is_proving)
        console_say(text, strlen(text));
    free(text);
}

static void hear_tally(const struct message *news) {
    struct proof *proof = &diagnosis.proof;
    struct tally tally;
    if (!diagnosis.is_proving || news->size != sizeof tally)
        return;
    memcpy(&tally, news->body, sizeof tally);
    enum proof_step step = proof_hear(proof, news->subject, &tally);
    if (step == PROOF_ASK) {
        agent_obey(&(struct message){.type = MESSAGE_QUESTION, .number = proof->round});
    } else if (step == PROOF_COMPLETE && !proof->doubts && diagnosis.ends_jobs) {
        diagnosis_end();
        diagnosis_view(end_job, NULL);
    } else if (step == PROOF_COMPLETE && !diagnosis.has_noted) {
        diagnosis.has_noted = true;
        diagnosis_view(note, NULL);
    }
}

void diagnosis_hear(const struct message *news) {
    if (!diagnosis.is_vacated || (unsigned)news->subject >= (unsigned)agent.job.plan.host_count)
        return;
    if (news->type == MESSAGE_TALLY)
        hear_tally(news);
    else if (news->type == MESSAGE_SIGHTINGS)
        hear_sightings(news);
    else if (news->type == MESSAGE_VACATED)
        hear_vacated(news->subject);
    else if (news->type == MESSAGE_POSTMORTEM)
        hear_postmortem(news);
    else if (news->type == MESSAGE_PROCESSES)
        debugger_hear_processes(news);
}
