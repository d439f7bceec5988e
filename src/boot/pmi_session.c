#include "boot/pmi_session.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/variable.h"
#include "boot/pmi.h"
#include "job/report.h"

struct pair {
    struct pair *next;
    char *key, *value;
};

struct pmi_client pmi_session;
static struct pair *pairs; /* of a job of one, the newest first */

static int code_of(enum error error) {
    return error ? PMI_FAIL : PMI_SUCCESS;
}

static enum error open_alone(void) {
    if (getenv("PMIX_RANK") || variable_number("PMI_SIZE", 1) > 1 ||
        variable_number("SLURM_STEP_NUM_TASKS", 1) > 1)
        return error_set(ERROR_OTHER, "use `srun --mpi=pmi2`, or `mpiexec --keep-mpi`",
                         "this process may be one of several, but its launcher offers no PMI");
    pmi_session = (struct pmi_client){.size = 1,
                                      .program = -1,
                                      .key_limit = PMI_WIRE_KEY_LIMIT,
                                      .value_limit = PMI_WIRE_VALUE_LIMIT,
                                      .job = "alone"};
    return ERROR_NONE;
}

int pmi_session_open(int version) {
    if (pmi_session.size)
        return PMI_SUCCESS;
    if (!(pmi_is_offered() ? pmi_open(&pmi_session, version) : open_alone()))
        return PMI_SUCCESS;
    struct report report;
    report_fill(&report, 1, "PMI could not start", NULL, error_cause(), error_fix());
    report_print(&report, "");
    pmi_session.size = 0;
    return PMI_FAIL;
}

int pmi_session_close(void) {
    if (!pmi_session.size)
        return PMI_ERR_INIT;
    while (pairs) {
        struct pair *pair = pairs;
        pairs = pair->next;
        free(pair->key);
        free(pair->value);
        free(pair);
    }
    pmi_session.size = 0;
    return pmi_session.version ? code_of(pmi_close(&pmi_session)) : PMI_SUCCESS;
}

void pmi_session_abort(int status, const char *reason) {
    if (reason && *reason)
        fprintf(stderr, "%s\n", reason);
    if (pmi_session.size && pmi_session.version)
        pmi_abort(&pmi_session, status, reason ? reason : "");
    fflush(NULL);
    _exit(status);
}

int pmi_session_number(int number, int *result) {
    if (!pmi_session.size)
        return PMI_ERR_INIT;
    if (!result)
        return PMI_ERR_INVALID_ARG;
    *result = number;
    return PMI_SUCCESS;
}

int pmi_session_text(const char *text, char *result, int room) {
    if (!pmi_session.size)
        return PMI_ERR_INIT;
    if (!result || room < 1)
        return PMI_ERR_INVALID_ARG;
    if (!text)
        return PMI_FAIL;
    return snprintf(result, (size_t)room, "%s", text) < room ? PMI_SUCCESS : PMI_ERR_INVALID_LENGTH;
}

static int check_key(const char *key) {
    if (!pmi_session.size)
        return PMI_ERR_INIT;
    if (!key || !*key || strpbrk(key, " \n"))
        return PMI_ERR_INVALID_KEY;
    return strlen(key) < (size_t)pmi_session.key_limit ? PMI_SUCCESS : PMI_ERR_INVALID_KEY_LENGTH;
}

int pmi_session_put(const char *key, const char *value) {
    int code = check_key(key);
    if (code)
        return code;
    if (!value || (pmi_session.version == 1 && strchr(value, '\n')))
        return PMI_ERR_INVALID_VAL;
    if (strlen(value) >= (size_t)pmi_session.value_limit)
        return PMI_ERR_INVALID_VAL_LENGTH;
    if (pmi_session.version)
        return code_of(pmi_put(&pmi_session, key, value));
    struct pair pair = {pairs, memory_copy_text(key), memory_copy_text(value)};
    pairs = memory_duplicate(&pair, sizeof pair);
    return PMI_SUCCESS;
}

int pmi_session_fence(void) {
    if (!pmi_session.size)
        return PMI_ERR_INIT;
    return pmi_session.version ? code_of(pmi_fence(&pmi_session)) : PMI_SUCCESS;
}

static const char *own_value(const char *key) {
    for (const struct pair *pair = pairs; pair; pair = pair->next)
        if (strcmp(pair->key, key) == 0)
            return pair->value;
    return strcmp(key, PMI_MAPPING_KEY) == 0 ? "(vector,(0,1,1))" : NULL;
}

int pmi_session_get(const char *job, const char *key, const char **value) {
    int code = check_key(key);
    *value = code || pmi_session.version ? NULL : own_value(key);
    return code || !pmi_session.version ? code : code_of(pmi_get(&pmi_session, job, key, value));
}

int pmi_session_attribute(const char *key, const char **value) {
    if (check_key(key) || !pmi_session.version)
        return pmi_session_get(NULL, key, value);
    return code_of(pmi_get_attribute(&pmi_session, key, value));
}

int pmi_session_call(int version, const char *command, const char *const *fields) {
    if (!pmi_session.size)
        return PMI_ERR_INIT;
    for (const char *const *field = fields; *field; field += 2)
        if (!field[1])
            return PMI_ERR_INVALID_ARG;
    return pmi_session.version == version ? code_of(pmi_call(&pmi_session, command, fields))
                                          : PMI_FAIL;
}

int pmi_session_neighbours(int *ranks, int room, int *count) {
    const char *mapping;
    struct mapping_place own, other;
    int code = pmi_session_attribute(PMI_MAPPING_KEY, &mapping);
    if (code || !mapping || !mapping_locate(mapping, pmi_session.size, pmi_session.rank, &own))
        return code ? code : PMI_FAIL;
    for (int rank = 0; room && rank < pmi_session.size; rank++)
        if (mapping_locate(mapping, pmi_session.size, rank, &other) && other.node == own.node &&
            other.local < room)
            ranks[other.local] = rank;
    return pmi_session_number(own.local_count, count);
}
