/* Meets the job through a PMI-1 or PMI-2 server: one put for each host, one fence, and gets. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/kernel_file.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "base/variable.h"
#include "boot/launcher.h"
#include "boot/pmi_client.h"
#include "job/limits.h"
#include "job/process.h"

enum { LONGEST_PIECE = 880 /* Slurm takes a whole PMI-1 command in one read of 1,024 bytes */ };
enum { LONGEST_VALUE = 36 * MOST_RANKS /* a mapping with a block for each rank */ };
#define MORE '+' /* ends each piece of a value but the last */

static struct pmi_client client;
static char *mapping;

static const char *protocol(void) {
    return client.version == 1 ? "PMI-1" : "PMI-2";
}

static enum error explain(enum error error) {
    if (!error)
        return error;
    return error_set(error,
                     "choose another version with MUSTER_PMI=1 or 2, or under Slurm use `srun "
                     "--mpi=none`",
                     "%s failed: %s", protocol(), error_cause());
}

static char *key_of(const char *kind, int rank, int piece, char key[PMI_WIRE_KEY_LIMIT]) {
    snprintf(key, PMI_WIRE_KEY_LIMIT, "mu%s-%x-%x", kind, rank, piece);
    return key;
}

static enum error put_in_pieces(const char *kind, int rank, const char *text) {
    int room = (int)max64(1, min64((int64_t)client.value_limit - 2, LONGEST_PIECE));
    enum error error = ERROR_NONE;
    for (int piece = 0; *text && !error; piece++) {
        char key[PMI_WIRE_KEY_LIMIT], value[LONGEST_PIECE + 2];
        size_t length = strnlen(text, (size_t)room);
        snprintf(value, sizeof value, "%.*s%c", (int)length, text, text[length] ? MORE : '\0');
        error = pmi_put(&client, key_of(kind, rank, piece, key), value);
        text += length;
    }
    return explain(error);
}

static enum error get_in_pieces(const char *kind, int rank, char **text) {
    size_t length = 0;
    *text = NULL;
    for (int piece = 0;; piece++) {
        char key[PMI_WIRE_KEY_LIMIT];
        const char *value;
        enum error error = pmi_get(&client, NULL, key_of(kind, rank, piece, key), &value);
        if (error || !value || !*value || length > LONGEST_VALUE) {
            free(*text);
            *text = NULL;
            return explain(
                error ? error
                      : error_set(ERROR_OTHER, NULL, "the server has lost what rank %d put", rank));
        }
        *text = memory_resize(*text, length + strlen(value) + 1, 1);
        length = (size_t)(stpcpy(*text + length, value) - *text) - 1;
        if ((*text)[length] != MORE)
            return ERROR_NONE;
    }
}

static enum error fence(const struct task *task) {
    enum error error = pmi_fence(&client);
    return client.timed_out ? task_missing(task, "some task", protocol()) : explain(error);
}

/* The same for all processes that can reach one keeper. */
static uint64_t reach_of_this_process(void) {
    char boot[64] = "", host[CARD_NAME_SIZE] = "";
    kernel_file_read("/proc/sys/kernel/random/boot_id", boot, sizeof boot);
    gethostname(host, sizeof host - 1);
    return task_hash(task_hash(scramble(process_namespace("net")) + geteuid(), boot), host);
}

static enum error publish_mapping(int size) {
    struct roster roster = {0};
    enum error error = ERROR_NONE;
    for (int rank = 0; rank < size && !error; rank++) {
        char *reach;
        error = get_in_pieces("at", rank, &reach);
        if (reach)
            roster_add(&roster, task_hash(0, reach), 1);
        free(reach);
    }
    char *text = mapping_write(roster.runs, roster.run_count);
    if (!error)
        error = put_in_pieces("map", 0, text);
    free(text);
    roster_clear(&roster);
    return error;
}

/* For a server that does not say where ranks run. It costs two more fences. */
static enum error work_out_mapping(const struct task *task) {
    char reach[24];
    snprintf(reach, sizeof reach, "%" PRIx64, reach_of_this_process());
    enum error error = put_in_pieces("at", task->rank, reach);
    if (!error)
        error = fence(task);
    if (!error && task->rank == 0)
        error = publish_mapping(task->size);
    if (!error)
        error = fence(task);
    return error ? error : get_in_pieces("map", 0, &mapping);
}

static enum error locate(struct task *task) {
    const char *given;
    enum error error = explain(pmi_get_attribute(&client, PMI_MAPPING_KEY, &given));
    if (given && mapping_locate(given, task->size, task->rank, &task->place)) {
        mapping = memory_copy_text(given);
        return ERROR_NONE;
    }
    if (!error)
        error = work_out_mapping(task);
    if (error || mapping_locate(mapping, task->size, task->rank, &task->place))
        return error;
    return explain(error_set(ERROR_OTHER, NULL, "the server damaged a value"));
}

static enum error open_server(struct task *task) {
    enum pmi_choice choice = setting_number(SETTING_PMI);
    /* The PMI-2 of MPICH's launcher knows no abort, and loses the exit status. */
    if (choice == PMI_AUTO && getenv("HYDI_CONTROL_FD"))
        choice = PMI_FIRST;
    client.patience = plan_patience(variable_number("PMI_SIZE", 0));
    enum error error = pmi_open(&client, choice == PMI_FIRST ? 1 : choice == PMI_SECOND ? 2 : 0);
    if (error)
        return error;
    *task = (struct task){.rank = client.rank,
                          .size = client.size,
                          .program = (int)max64(client.program, 0),
                          .job = task_hash(task_hash(0, client.job), getenv("PMI_PORT"))};
    return ERROR_NONE;
}

static enum error find_place(struct task *task) {
    enum error error = locate(task);
    if (!error && task->place.local == 0)
        task->universe_size = pmi_universe_size(&client);
    return error;
}

static enum error share(const struct task *task, const char *posting) {
    enum error error = posting ? put_in_pieces("card", task->rank, posting) : ERROR_NONE;
    return error ? error : fence(task);
}

static enum error survey(const struct task *task, struct roster *roster) {
    roster_add_mapping(roster, mapping, task->size);
    return ERROR_NONE;
}

static enum error fetch(const struct task *task, int host, int keeper, char **posting) {
    (void)task, (void)host;
    return get_in_pieces("card", keeper, posting);
}

static void abort_job(int status, const char *reason) {
    pmi_abort(&client, status, reason);
}

static void close_server(void) {
    pmi_close(&client);
    free(mapping);
    mapping = NULL;
}

const struct launcher launcher_pmi = {.name = "PMI",
                                      .open = open_server,
                                      .locate = find_place,
                                      .share = share,
                                      .survey = survey,
                                      .fetch = fetch,
                                      .abort = abort_job,
                                      .close = close_server};
