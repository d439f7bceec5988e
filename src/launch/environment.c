#include "launch/environment.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/compiler.h"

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
        if (strncmp(environment->items[i], name, length) == 0 &&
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

struct words environment_of_program(const struct description *job, const struct program *program,
                                    bool is_remote) {
    struct words environment = environment_without(environ, of_outer_job);
    for (int i = 0; is_remote && i < job->environment.count; i++) {
        const char *entry = job->environment.items[i];
        if (!starts_with_any(entry, of_outer_job) && !starts_with_any(entry, of_one_host))
            environment_assign(&environment, entry);
    }
    for (int i = 0; i < program->assignments.count; i++)
        environment_assign(&environment, program->assignments.items[i]);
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
        if (starts_with_any(job->environment.items[i],
                            (const char *[]){"MUSTER_", "MPIEXEC_", NULL}))
            putenv(job->environment.items[i]);
}
