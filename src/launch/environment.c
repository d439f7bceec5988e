#include "launch/environment.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/memory.h"
#include "base/settings.h"

/* What a launcher above us told its own task. */
static const char *const of_outer_job[] = {(TICKET_VARIABLE "="), "PMI_",
                                           "PMIX_RANK=",          "PMIX_NAMESPACE=",
                                           "PMIX_SERVER_",        "SLURM_STEP_NUM_TASKS=",
                                           "OMPI_COMM_WORLD_",    "MPI_LOCALRANKID=",
                                           "MPI_LOCALNRANKS=",    NULL};

static const char *const of_one_host[] = {"HOSTNAME=",    "HOST=",
                                          "SSH_",         "DISPLAY=",
                                          "XAUTHORITY=",  "XDG_RUNTIME_DIR=",
                                          "XDG_SESSION_", "DBUS_SESSION_BUS_ADDRESS=",
                                          "KRB5CCNAME=",  NULL};

static bool starts_with_any(const char *text, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (*text == **prefixes && strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

static char **find(const struct words *environment, const char *name, size_t length) {
    for (int i = 0; i < environment->count; i++)
        if (*environment->items[i] == *name && strncmp(environment->items[i], name, length) == 0 &&
            environment->items[i][length] == '=')
            return &environment->items[i];
    return NULL;
}

const char *environment_find(const struct words *environment, const char *name) {
    char **entry = find(environment, name, strlen(name));
    return entry ? *entry + strlen(name) + 1 : NULL;
}

void environment_assign(struct words *environment, const char *assignment) {
    char **entry = find(environment, assignment, strcspn(assignment, "="));
    if (entry)
        *entry = (char *)assignment;
    else
        words_add(environment, assignment);
}

struct words environment_without(char *const *entries, const char *const *prefixes) {
    struct words environment = {0};
    for (; entries && *entries; entries++)
        if (!starts_with_any(*entries, prefixes))
            words_add(&environment, *entries);
    return environment;
}

static bool is_setting(const char *entry) {
    return starts_with_any(entry, (const char *[]){"MUSTER_", "MPIEXEC_", NULL});
}

static void drop_settings_of_job(struct words *environment) {
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *variable = setting_definitions[setting].variable;
        char **entry =
            setting_shapes_one_job(setting) ? find(environment, variable, strlen(variable)) : NULL;
        if (entry) {
            *entry = environment->items[--environment->count];
            environment->items[environment->count] = NULL;
        }
    }
}

static int compare_names(const void *left, const void *right) {
    const char *one = *(char *const *)left, *other = *(char *const *)right;
    for (; *one == *other && *one && *one != '='; one++)
        other++;
    return (*one == '=' ? 0 : *one) - (*other == '=' ? 0 : *other);
}

/* The job's variables, and then those of this host that have other names. */
static struct words merge(const struct description *job, const struct program *program,
                          struct words own) {
    struct words merged = {0};
    for (int i = 0; i < job->environment.count; i++) {
        const char *entry = job->environment.items[i];
        if (!starts_with_any(entry, of_outer_job) && !starts_with_any(entry, of_one_host) &&
            (!program->is_isolated || is_setting(entry)))
            words_add(&merged, entry);
    }
    size_t count = (size_t)merged.count;
    char **sorted = memory_duplicate(merged.items, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_names);
    for (int i = 0; i < own.count; i++)
        if (!bsearch(&own.items[i], sorted, count, sizeof *sorted, compare_names))
            words_add(&merged, own.items[i]);
    free(sorted);
    free(own.items);
    return merged;
}

struct words environment_of_program(const struct description *job, const struct program *program,
                                    bool is_remote) {
    struct words environment = environment_without(environ, of_outer_job);
    if (is_remote)
        environment = merge(job, program, environment);
    for (int i = 0; i < program->assignments.count; i++)
        environment_assign(&environment, program->assignments.items[i]);
    drop_settings_of_job(&environment);
    return environment;
}

void environment_add_identity(struct words *environment, const struct rank_identity *identity) {
    const struct {
        const char *name;
        int value;
    } numbers[] = {
        {"PMI_RANK", identity->rank},
        {"PMI_SIZE", identity->size},
        {"MPI_LOCALRANKID", identity->ticket.local},
        {"MPI_LOCALNRANKS", identity->local_count},
        {"OMPI_COMM_WORLD_RANK", identity->rank},
        {"OMPI_COMM_WORLD_SIZE", identity->size},
        {"OMPI_COMM_WORLD_LOCAL_RANK", identity->ticket.local},
        {"OMPI_COMM_WORLD_NODE_RANK", identity->ticket.local},
        {"OMPI_COMM_WORLD_LOCAL_SIZE", identity->local_count},
    };
    static char texts[COUNT_OF(numbers)][48];
    static char ticket[sizeof TICKET_VARIABLE + TICKET_TEXT_SIZE] = TICKET_VARIABLE "=";
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        snprintf(texts[i], sizeof texts[i], "%s=%d", numbers[i].name, numbers[i].value);
        words_add(environment, texts[i]);
    }
    ticket_write(&identity->ticket, ticket + sizeof TICKET_VARIABLE);
    words_add(environment, ticket);
}

void environment_adopt_settings(const struct description *job) {
    for (int i = 0; i < job->environment.count; i++)
        if (is_setting(job->environment.items[i]))
            putenv(job->environment.items[i]);
}

void environment_export_settings(void) {
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (setting_text(setting) != setting_definitions[setting].fallback)
            setenv(setting_definitions[setting].variable, setting_text(setting), false);
    char *topology =
        *setting_text(SETTING_TOPOLOGY) ? realpath(setting_text(SETTING_TOPOLOGY), NULL) : NULL;
    if (topology) /* other agents start in other folders */
        setenv(setting_definitions[SETTING_TOPOLOGY].variable, topology, true);
    free(topology);
}

void environment_make_job_plain(void) {
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (setting_shapes_one_job(setting))
            setenv(setting_definitions[setting].variable, setting == SETTING_BIND_TO ? "none" : "",
                   true);
}
