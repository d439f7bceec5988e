#include "boot/foreign.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "base/variable.h"
#include "boot/assembly.h"
#include "boot/pmi_client.h"
#include "boot/roll.h"
#include "job/claim.h"
#include "job/limits.h"
#include "job/process.h"
#include "job/socket.h"

#define STEP_SIZE "SLURM_STEP_NUM_TASKS" /* a batch script has no variable of a step */
#define TURN_TO_SPEAK (500 * MILLISECONDS)
#define TIME_TO_BE_ENDED (2 * SECONDS)

static const struct launcher *launcher; /* NULL until one is open */
static struct task task;
static pid_t owner; /* a forked child shares the connection, but is not the rank */
static bool is_joining, is_joined, is_exiting;

bool foreign_launcher_is_near(void) {
    return pmi_is_offered() || getenv("PMIX_RANK") || getenv(STEP_SIZE);
}

/* A rank's descendants inherit its variables, and the library may not change those. So a rank locks
 * a byte, chosen by them, of a file that is its process's own and that no other user can open. Its
 * descendants look for that mark. */
static struct flock mark_of_kind(short kind) {
    static const char *const variables[] = {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_PROCID",
                                            "PMI_RANK",     "PMI_PORT",      "PMI_ID",
                                            "PMIX_RANK",    "PMIX_NAMESPACE"};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        hash = task_hash(hash, getenv(variables[i]));
    return (struct flock){.l_type = kind, .l_start = (off_t)(hash >> 2), .l_len = 1};
}

static void set_mark(void) {
    struct flock mark = mark_of_kind(F_RDLCK);
    fcntl(open("/proc/self/environ", O_RDONLY | O_CLOEXEC), F_OFD_SETLK, &mark);
}

static bool holds_mark(pid_t pid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/environ", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct flock mark = mark_of_kind(F_WRLCK);
    bool holds = fcntl(fd, F_OFD_GETLK, &mark) == 0 && mark.l_type != F_UNLCK;
    close(fd);
    return holds;
}

/* A rank does not pass PMI_FD on, so an open one comes from a launcher beneath it. */
static bool descends_from_rank(void) {
    struct stat file;
    if (fstat(variable_number("PMI_FD", -1), &file) == 0 && S_ISSOCK(file.st_mode))
        return false;
    for (pid_t pid = getppid(); pid > 0; pid = process_parent(pid))
        if (holds_mark(pid))
            return true;
    return false;
}

/* The size of the job by the word of the nearest launcher; 0 when it gave none. */
static int announced_size(void) {
    if (pmi_is_offered())
        return variable_number("PMI_SIZE", 0);
    /* Beside a ticket, these are what an mpiexec further up left for scripts. */
    int size = getenv(TICKET_VARIABLE)
                   ? 0
                   : variable_number("OMPI_COMM_WORLD_SIZE", variable_number("PMI_SIZE", 0));
    bool is_srun = !getenv("PMIX_RANK") || getenv("SLURM_PMIX_MAPPING_SERV");
    return size || !is_srun ? size : variable_number(STEP_SIZE, 0);
}

/* Other launchers use srun for their daemons, whose tasks are not the job's ranks. */
static bool step_is_the_job(void) {
    int rank = variable_number("SLURM_PROCID", -1);
    return getenv(STEP_SIZE) && announced_size() == variable_number(STEP_SIZE, 0) &&
           rank == variable_number(pmi_is_offered() ? "PMI_RANK" : "PMIX_RANK", rank);
}

static enum error refuse(const char *tried) {
    int size = announced_size();
    const char *fix = "start the program with Muster's mpiexec";
    if (setting_number(SETTING_PMI) != PMI_AUTO)
        fix = "unset MUSTER_PMI, or give srun the matching `--mpi=pmi2` or `--mpi=pmix`";
    else if (getenv(STEP_SIZE))
        fix = "use `srun --mpi=pmi2` or `--mpi=pmix`, or Muster's mpiexec in the allocation";
    return error_set(ERROR_OTHER, fix,
                     "srun or the launcher of another MPI started this process as one of %s, and "
                     "it cannot reach the others; tried: %s",
                     size ? PMI_NUMBER(size) : "several",
                     *tried ? tried : "nothing, since no way to meet is both offered and allowed");
}

static enum error open_launcher(void) {
    enum pmi_choice choice = setting_number(SETTING_PMI);
    const struct {
        const struct launcher *launcher;
        bool applies;
    } ways[] = {
        {&launcher_pmi, pmi_is_offered() && choice <= PMI_SECOND},
        {&launcher_pmix, getenv("PMIX_RANK") && (choice == PMI_AUTO || choice == PMI_EXTENDED)},
        {&launcher_srun, step_is_the_job() && (choice == PMI_AUTO || choice == PMI_NONE)},
    };
    char tried[384] = "";
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        if (!ways[i].applies)
            continue;
        if (!ways[i].launcher->open(&task)) {
            launcher = ways[i].launcher;
            return task.size <= MOST_RANKS
                       ? ERROR_NONE
                       : error_set(ERROR_OTHER, NULL,
                                   "the launcher announces %d ranks, but the limit is %d",
                                   task.size, MOST_RANKS);
        }
        size_t used = strlen(tried);
        snprintf(tried + used, sizeof tried - used, "%s%s", used ? ", " : "", error_cause());
    }
    return refuse(tried);
}

/* A rank that has not finalised says nothing, so that its launcher sees a failure. */
static void close_launcher(void) {
    if (launcher && launcher->close && !is_joined && !is_joining && owner == getpid())
        launcher->close();
}

static void on_exit_of_process(void) {
    is_exiting = true;
    close_launcher();
}

static bool is_alone(void) {
    int size = announced_size();
    return size == 1 || (!size && !foreign_launcher_is_near()) || descends_from_rank();
}

static enum error begin(void) {
    task.rank = variable_number("PMI_RANK", variable_number("SLURM_PROCID", 0));
    enum error error = open_launcher();
    if (error)
        return error;
    owner = getpid();
    set_mark();
    atexit(on_exit_of_process);
    return launcher->locate ? launcher->locate(&task) : ERROR_NONE;
}

enum error foreign_join(struct boot_job *job) {
    if (is_alone())
        return ERROR_NONE;
    if (is_joining)
        return error_set(ERROR_OTHER, NULL, "the job's tasks have already failed to meet");
    is_joining = true;
    enum error error = begin();
    if (!error)
        error = assembly_join(launcher, &task, job);
    if (error)
        return error;
    job->place.program = task.program;
    job->is_unattended = task.size > 1;
    is_joining = false;
    is_joined = true;
    return ERROR_NONE;
}

void foreign_leave(void) {
    if (!is_joined || owner != getpid())
        return;
    roll_sign_off(true);
    is_joined = false;
    if (is_exiting)
        close_launcher();
}

void foreign_return(void) {
    if (!launcher || is_joining || owner != getpid())
        return;
    roll_sign_off(false);
    is_joined = true;
}

void foreign_fetch_card(int host) {
    if (assembly_fetch_card(launcher, &task, boot_job.segment, host))
        error_fatal(error_fix(), "%s", error_cause());
}

static void pause_for(int64_t duration) {
    socket_await(-1, 0, clock_now() + duration);
}

/* A launcher that is told to end the job may drop what it has not yet read. */
static void let_output_leave(void) {
    int64_t start = clock_now();
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        struct stat file;
        int unread = 0;
        while (fstat(fd, &file) == 0 && S_ISFIFO(file.st_mode) &&
               ioctl(fd, FIONREAD, &unread) == 0 && unread > 0 &&
               socket_back_off(start, start + TURN_TO_SPEAK))
            continue;
    }
}

void foreign_abort(const struct report *report, const char *place) {
    /* Tasks that cannot meet all fail alike. The lowest speaks first, and has the others ended. */
    if (is_joining && task.rank > 0)
        pause_for(TURN_TO_SPEAK * min64(32 - __builtin_clz((unsigned)task.rank) + 1, 8));
    if (is_joined && !roll_claim_failure()) {
        pause_for(TIME_TO_BE_ENDED);
        return;
    }
    report_print(report, place);
    const struct launcher *ender = is_joining && step_is_the_job() ? &launcher_srun : NULL;
    if (launcher)
        ender = owner == getpid() && task.size > 1 ? launcher : NULL;
    if (ender) {
        let_output_leave();
        ender->abort(report->status, report->what);
    }
}
