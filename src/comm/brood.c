#include "comm/brood.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/lock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "boot/boot.h"

enum { STACK_SIZE = 128 << 10, CAUSE_SIZE = sizeof(struct tether_news) + 256 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t one_ended = PTHREAD_COND_INITIALIZER;
static atomic_int occupied; /* the ranks of all the broods that are watched */
static atomic_int first_status;

/* The library lies in PREFIX/lib or in PREFIX/lib/muster/ABI, perhaps behind a link. */
static char *find_mpiexec(void) {
    char origin[PATH_MAX] = "", library[PATH_MAX] = "";
    Dl_info info;
    void *map;
    if (dladdr1(&occupied, &info, &map, RTLD_DL_LINKMAP) && !dlinfo(map, RTLD_DI_ORIGIN, origin)) {
        const char *slash = strrchr(info.dli_fname, '/');
        char *path = memory_format("%s/%s", origin, slash ? slash + 1 : info.dli_fname);
        (void)!realpath(path, library);
        free(path);
    }
    char *folder = dirname(library);
    bool is_foreign = strcmp(basename(folder), "lib") != 0;
    return memory_format("%s/%s../bin/mpiexec", folder, is_foreign ? "../../" : "");
}

/* The C library's other name for clone. ThreadSanitizer takes a call of the usual one for a fork.
 */
int plain_clone(int (*run)(void *), void *stack, int flags, void *argument, ...) __asm__("__clone");

struct launch {
    char **arguments;
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
};

/* Runs in a process of its own, on the memory of the suspended caller. Its status is an errno. A
 * rank may be pinned to one core, which must not hold for all that it spawns. */
static int go_between(void *argument) {
    struct launch *launch = argument;
    cpu_set_t cpus[8];
    if (sched_getaffinity(boot_job.segment->plan.keeper_pid, sizeof cpus, cpus) == 0)
        sched_setaffinity(0, sizeof cpus, cpus);
    return posix_spawn(&(pid_t){0}, launch->arguments[0], &launch->files, &launch->attributes,
                       launch->arguments, environ);
}

/* A child that sends no signal when it exits is hidden from all but those who ask for __WCLONE. */
static int run_go_between(struct launch *launch) {
    char *stack = memory_allocate(STACK_SIZE);
    sigset_t all, before;
    int status = 0;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t pid = plain_clone(go_between, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK, launch);
    int failure = pid < 0 ? errno : 0;
    if (pid > 0 && waitpid(pid, &status, __WALL) == pid)
        failure = WEXITSTATUS(status);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    free(stack);
    return failure;
}

/* Returns 0 or an errno. */
static int launch_mpiexec(char **arguments, int tether) {
    struct launch launch = {.arguments = arguments};
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&launch.attributes);
    posix_spawnattr_setsigmask(&launch.attributes, &none);
    posix_spawnattr_setflags(&launch.attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&launch.files);
    posix_spawn_file_actions_adddup2(&launch.files, tether, TETHER_FD);
    posix_spawn_file_actions_addopen(&launch.files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    int failure = run_go_between(&launch);
    posix_spawn_file_actions_destroy(&launch.files);
    posix_spawnattr_destroy(&launch.attributes);
    return failure;
}

enum error brood_start(struct brood *brood, char **arguments, const char *port) {
    const struct job_plan *plan = &boot_job.segment->plan;
    struct tether_greeting greeting = {plan->universe_size, plan->size, occupied, ""};
    int ends[2];
    snprintf(greeting.port, sizeof greeting.port, "%s", port);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return error_set(ERROR_SPAWN, "raise the open-file limit (`ulimit -n`)",
                         "a local socket could not be made: %s", strerror(errno));
    send(ends[0], &greeting, sizeof greeting, MSG_NOSIGNAL);
    arguments[0] = find_mpiexec();
    int failure = launch_mpiexec(arguments, ends[1]);
    close(ends[1]);
    brood->tether = ends[0];
    if (!failure)
        return ERROR_NONE;
    close(ends[0]);
    return error_set(ERROR_SPAWN,
                     failure == ENOENT ? "keep Muster's bin and lib folders side by side" : NULL,
                     "%s could not be started: %s", arguments[0], strerror(failure));
}

static bool hear(int tether, struct tether_news *news) {
    return TEMP_FAILURE_RETRY(recv(tether, news, sizeof *news, 0)) == sizeof *news;
}

static void describe(const struct tether_news *news, char cause[CAUSE_SIZE]) {
    const struct report *report = &news->report;
    snprintf(cause, CAUSE_SIZE, "%s%s%s%s%s", report->what, news->place, report->detail,
             *report->cause ? ": " : "", report->cause);
}

enum error brood_explain(const struct brood *brood) {
    struct tether_news news = {0};
    char cause[CAUSE_SIZE];
    lock_leave();
    while (hear(brood->tether, &news))
        continue;
    lock_enter();
    if (!*news.report.what)
        return error_set(ERROR_SPAWN, "spawn only programs that call MPI_Init",
                         "%s ended without connecting to its parent", brood->command);
    describe(&news, cause);
    return error_set(ERROR_SPAWN, NULL, "%s%s%s", cause, *news.report.fix ? "; " : "",
                     news.report.fix);
}

static void pass_on(const struct brood *brood, struct tether_news *news) {
    char cause[CAUSE_SIZE], what[sizeof brood->command + 32];
    struct report *report = &news->report;
    describe(news, cause);
    snprintf(what, sizeof what, "%s, spawned", brood->command);
    if (news->was_cut_short && brood->job->bonds)
        boot_abort(report->status, what, ", failed", cause, report->fix);
    atomic_compare_exchange_strong(&first_status, &(int){0}, report->status);
    struct report shown;
    report_fill(&shown, report->status, what, " by this job, failed", cause, report->fix);
    report_print(&shown, "");
}

static void *watch(void *argument) {
    struct brood *brood = argument;
    struct tether_news news;
    while (hear(brood->tether, &news))
        pass_on(brood, &news);
    close(brood->tether);
    pthread_mutex_lock(&mutex);
    occupied -= brood->size;
    pthread_cond_signal(&one_ended);
    pthread_mutex_unlock(&mutex);
    free(brood);
    return NULL;
}

void brood_watch(const struct brood *brood) {
    occupied += brood->size;
    if (!thread_start_apart(watch, memory_duplicate(brood, sizeof *brood)))
        error_fatal("raise the limit on processes (`ulimit -u`)",
                    "no thread could be started to watch a spawned job");
}

static void amend_status(int status, void *unused) {
    (void)unused;
    if (status == 0) {
        fflush(NULL);
        _exit(first_status);
    }
}

void brood_outlive_all(void) {
    if (occupied)
        fflush(stdout);
    pthread_mutex_lock(&mutex);
    while (occupied)
        pthread_cond_wait(&one_ended, &mutex);
    pthread_mutex_unlock(&mutex);
    if (first_status) /* registered this late, it runs after every destructor */
        on_exit(amend_status, NULL);
}
