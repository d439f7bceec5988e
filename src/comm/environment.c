#include "comm/environment.h"

#include <argz.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/memory.h"
#include "boot/boot.h"
#include "comm/runtime.h"
#include "gpu/presence.h"

/* The smallest MPI_MAX_INFO_VAL of any ABI. Programs read values into arrays of that size. */
enum { VALUE_SIZE = 256 };

const char environment_thread_levels[ENVIRONMENT_THREAD_LEVELS][24] = {
    "MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED", "MPI_THREAD_SERIALIZED", "MPI_THREAD_MULTIPLE"};
static const char *thread_level;

void environment_set_thread_level(int position) {
    thread_level = environment_thread_levels[position];
    info_forget_env();
}

static void put_cut(struct info *info, const char *key, const char *value) {
    char cut[VALUE_SIZE];
    snprintf(cut, sizeof cut, "%.*s", VALUE_SIZE - 1, value);
    info_put(info, key, cut);
}

/* words holds length bytes of strings, one after another, each with its terminator. */
static void describe_command(struct info *info, char *words, size_t length) {
    if (length == 0)
        return;
    put_cut(info, "command", words);
    size_t first = strlen(words) + 1;
    if (first < length) {
        argz_stringify(words + first, length - first, ' ');
        put_cut(info, "argv", words + first);
    }
}

static void describe_own_command(struct info *info) {
    FILE *file = fopen("/proc/self/cmdline", "re");
    if (!file)
        return;
    char words[PATH_MAX + VALUE_SIZE];
    size_t length = fread(words, 1, sizeof words, file);
    fclose(file);
    if (length > 0)
        words[length - 1] = '\0';
    describe_command(info, words, length);
}

static void describe_given_command(struct info *info, int argument_count, char **arguments) {
    char *words = NULL;
    size_t length = 0;
    for (int i = 0; i < argument_count && arguments[i]; i++)
        argz_add(&words, &length, arguments[i]);
    describe_command(info, words, length);
    free(words);
}

void environment_describe_process(struct info *info, int argument_count, char **arguments) {
    if (argument_count > 0 && arguments)
        describe_given_command(info, argument_count, arguments);
    else
        describe_own_command(info);
    struct utsname system;
    uname(&system);
    put_cut(info, "host", system.nodename);
    put_cut(info, "arch", system.machine);
    char folder[PATH_MAX];
    if (getcwd(folder, sizeof folder))
        put_cut(info, "wdir", folder);
    info_put(info, "mpi_memory_alloc_kinds", environment_memory_kinds());
    info_put(info, "mpi_initial_errhandler", "mpi_errors_are_fatal");
}

void environment_describe_job(struct info *info) {
    if (!runtime_context())
        return;
    if (thread_level)
        info_put(info, "thread_level", thread_level);
    int ranks_of_program = 0;
    int program = segment_place(boot_job.segment, boot_job.rank).program;
    for (int rank = 0; rank < boot_job.segment->plan.size;) {
        struct job_place place = segment_place(boot_job.segment, rank);
        ranks_of_program += place.program == program ? place.run_left : 0;
        rank += place.run_left;
    }
    char *text = memory_format("%d", ranks_of_program);
    info_put(info, "maxprocs", text);
    free(text);
}

const char *environment_memory_kinds(void) {
    return gpu_is_supported() ? "mpi,system,cuda,cuda:host,cuda:device,cuda:managed" : "mpi,system";
}
