#include "launch/descendants.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

bool descendants_exist(void) {
    siginfo_t child;
    return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* Asking whether we could wait for a process is far cheaper than reading its parent. */
static pid_t next_child(DIR *processes) {
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        siginfo_t child;
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && waitid(P_PID, (id_t)pid, &child, WEXITED | WNOHANG | WNOWAIT) == 0)
            return pid;
    }
    if (processes)
        closedir(processes);
    return 0;
}

void descendants_visit_children(void (*visit)(pid_t pid)) {
    DIR *processes = opendir("/proc");
    for (pid_t pid; (pid = next_child(processes));)
        visit(pid);
}

int descendants_kill(bool (*is_spared)(pid_t pid)) {
    int killed = 0;
    DIR *processes = opendir("/proc");
    for (pid_t pid; (pid = next_child(processes));)
        if (!is_spared || !is_spared(pid)) {
            kill(-pid, SIGKILL); /* its group, if it leads one */
            killed += kill(pid, SIGKILL) == 0;
        }
    return killed;
}

void descendants_end(bool (*is_spared)(pid_t pid)) {
    while (descendants_kill(is_spared) > 0) {
        wait(NULL);
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
    }
}
