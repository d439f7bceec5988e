#include "launch/ending.h"

#include <stdio.h>
#include <sys/wait.h>

#include "launch/signals.h"

static const char *signal_fix(int number) {
    switch (number) {
    case SIGKILL:
        return "if nobody killed it, see whether it ran out of memory (`dmesg`) or hit a limit";
    case SIGSEGV:
    case SIGBUS:
        return "to find the line, build it with -g, and allow core files (`ulimit -c unlimited`) "
               "or add -fsanitize=address";
    default:
        return NULL;
    }
}

enum ending ending_judge(int rank, int status, struct keeper_history history,
                         struct report *report) {
    char what[64], cause[192];
    if (WIFSIGNALED(status)) {
        snprintf(what, sizeof what, "rank %d died", rank);
        snprintf(cause, sizeof cause, "it was killed by %s%s", signal_describe(WTERMSIG(status)),
                 WCOREDUMP(status) ? ", and dumped core" : "");
        report_fill(report, 128 + WTERMSIG(status), what, NULL, cause,
                    signal_fix(WTERMSIG(status)));
        return ENDING_FATAL;
    }
    int code = WEXITSTATUS(status);
    if (code) {
        snprintf(what, sizeof what, "rank %d exited with status %d", rank, code);
        report_fill(report, code, what, history.unfinished ? ", before MPI_Finalize" : NULL, NULL,
                    NULL);
        return history.claims && !history.unfinished ? ENDING_FAILED : ENDING_FATAL;
    }
    if (!history.unfinished)
        return ENDING_CLEAN;
    snprintf(what, sizeof what, "rank %d exited early", rank);
    report_fill(report, 1, what, NULL,
                "its program ended without MPI_Finalize, or with a session still open",
                "call MPI_Finalize on every path to the exit, or MPI_Abort to give up");
    return ENDING_FATAL;
}
