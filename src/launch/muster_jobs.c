/* muster ps and muster stack: the user's jobs whose mpiexec runs on this host. */
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/words.h"
#include "job/abstract.h"
#include "job/socket.h"
#include "launch/desk.h"
#include "launch/muster.h"

#define GREETING_PATIENCE (5 * SECONDS)
#define VIEW_PATIENCE (30 * SECONDS)

struct job {
    int fd;
    struct desk_greeting greeting;
};

static struct job *jobs;
static size_t job_count;

static ssize_t receive(int fd, void *bytes, size_t size, int64_t patience) {
    return socket_await(fd, POLLIN, clock_now() + patience) ? recv(fd, bytes, size, 0) : -1;
}

static void add_job(int fd) {
    struct job job = {.fd = fd};
    if (receive(job.fd, &job.greeting, sizeof job.greeting, GREETING_PATIENCE) !=
        sizeof job.greeting) {
        close(job.fd);
        return;
    }
    jobs = memory_resize(jobs, job_count + 1, sizeof *jobs);
    jobs[job_count++] = job;
}

static int by_pid(const void *first, const void *second) {
    return ((const struct job *)first)->greeting.pid - ((const struct job *)second)->greeting.pid;
}

static enum error find_jobs(void) {
    char prefix[32];
    snprintf(prefix, sizeof prefix, DESK_NAME_START, geteuid());
    enum error error = abstract_call_all(prefix, add_job);
    if (jobs)
        qsort(jobs, job_count, sizeof *jobs, by_pid);
    return error;
}

static void print_command(const struct desk_greeting *job) {
    for (size_t i = 0; i < sizeof job->command && job->command[i]; i++)
        putchar((unsigned char)job->command[i] < ' ' ? '?' : job->command[i]);
    putchar('\n');
}

int muster_ps(char **arguments) {
    if (*arguments) {
        error_set(ERROR_ARG, "see `muster --help`", "`muster ps` takes no argument");
        return muster_fail(MUSTER_USAGE_STATUS);
    }
    if (find_jobs())
        return muster_fail(1);
    printf("%8s %6s %6s %9s  %s\n", "JOB", "RANKS", "HOSTS", "TIME", "COMMAND");
    for (size_t i = 0; i < job_count; i++) {
        const struct desk_greeting *job = &jobs[i].greeting;
        printf("%8d %6d %6d %3d:%02d:%02d  ", job->pid, job->size, job->host_count,
               job->seconds / 3600, job->seconds / 60 % 60, job->seconds % 60);
        print_command(job);
    }
    return 0;
}

/* A pid of 0 stands for the only job. */
static const struct job *choose_job(int pid) {
    for (size_t i = 0; i < job_count; i++)
        if (pid ? jobs[i].greeting.pid == pid : job_count == 1)
            return &jobs[i];
    if (pid)
        error_set(ERROR_ARG, "see `muster ps`", "you have no job %d on this host", pid);
    else if (job_count)
        error_set(ERROR_ARG, "name one of those that `muster ps` lists",
                  "you have %zu jobs on this host", job_count);
    else
        error_set(ERROR_ARG, "run this on the host of mpiexec", "you have no job on this host");
    return NULL;
}

int muster_stack(char **arguments) {
    static char view[DESK_VIEW_SIZE];
    int pid = 0;
    if (*arguments && (arguments[1] || !word_to_number(*arguments, &pid) || !pid)) {
        error_set(ERROR_ARG, "see `muster ps`", "`muster stack` takes the number of one job");
        return muster_fail(MUSTER_USAGE_STATUS);
    }
    const struct job *job = find_jobs() ? NULL : choose_job(pid);
    if (!job)
        return muster_fail(1);
    ssize_t size = send(job->fd, "?", 1, MSG_NOSIGNAL) == 1
                       ? receive(job->fd, view, sizeof view, VIEW_PATIENCE)
                       : -1;
    if (size <= 0) {
        error_set(ERROR_OTHER, NULL, "job %d has ended, or does not answer", job->greeting.pid);
        return muster_fail(1);
    }
    printf("Job %d: ", job->greeting.pid);
    print_command(&job->greeting);
    fwrite(view, 1, (size_t)size, stdout);
    return 0;
}
