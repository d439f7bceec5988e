#include "launch/spawn.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/compiler.h"

static struct rlimit users_file_limit;

void spawn_raise_file_limit(void) {
    if (!users_file_limit.rlim_max) /* a second call would take the raised limit for the user's */
        getrlimit(RLIMIT_NOFILE, &users_file_limit);
    if (users_file_limit.rlim_cur < users_file_limit.rlim_max)
        setrlimit(RLIMIT_NOFILE,
                  &(struct rlimit){users_file_limit.rlim_max, users_file_limit.rlim_max});
}

static bool is_binary(const char *path) {
    char magic[SELFMAG] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        (void)!read(fd, magic, SELFMAG);
        close(fd);
    }
    return memcmp(magic, ELFMAG, SELFMAG) == 0;
}

void spawn_execute(const char *path, char *const *arguments, char *const *environment) {
    if (strchr(path, '/') && execve(path, arguments, environment) && errno == ENOEXEC &&
        is_binary(path))
        errno = ENOEXEC;
    else
        execvpe(path, arguments, environment);
}

/* Runs in the child, on the parent's memory, and returns only on failure. No signal has a handler
 * in this process, so none can run here. */
NOINLINE static void become(const struct spawn *spawn) {
    sigset_t none;
    sigemptyset(&none);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int fd = 0; fd < 3; fd++)
        if (spawn->streams[fd] != fd && dup2(spawn->streams[fd], fd) < 0)
            return;
    if (spawn->inherited)
        fcntl(spawn->inherited, F_SETFD, 0);
    if (spawn->folder && chdir(spawn->folder))
        return;
    if (spawn->cpus)
        sched_setaffinity(0, sizeof *spawn->cpus, spawn->cpus->sets);
    if (users_file_limit.rlim_cur < users_file_limit.rlim_max)
        setrlimit(RLIMIT_NOFILE, &users_file_limit);
    sigprocmask(SIG_SETMASK, &none, NULL);
    spawn_execute(spawn->path, spawn->arguments, spawn->environment);
}

/* posix_spawn can set neither CPUs, nor limits, nor a signal for the parent's death. */
pid_t spawn_start(const struct spawn *spawn) {
    static volatile int failure;
    failure = 0;
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    pid_t pid = vfork();
    if (pid == 0) {
        become(spawn);
        failure = errno;
        _exit(127);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    if (pid < 0 || !failure)
        return pid;
    waitpid(pid, NULL, 0);
    errno = failure;
    return -1;
}

const char *spawn_limit_fix(int number) {
    if (number == EMFILE || number == ENFILE)
        return "raise the open-file limit (`ulimit -n`): a host needs three files for each rank";
    if (number == EAGAIN)
        return "raise the limit on processes (`ulimit -u`), or start fewer ranks on this host";
    return NULL;
}
