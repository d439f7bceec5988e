#include "launch/signals.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/error.h"
#include "launch/spawn.h"

#define SIGNAL_RELAYED SIGRTMIN

static bool was_interrupt_typed, was_relayed;

int signals_open(void) {
    static const int wanted[] = {SIGINT,  SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2,
                                 SIGALRM, SIGTSTP, SIGCONT, SIGCHLD, SIGNAL_FRONT_DIED};
    /* With these blocked, the call that would raise them fails or goes ahead instead. */
    static const int unwanted[] = {SIGPIPE, SIGXFSZ, SIGTTIN, SIGTTOU};
    sigset_t taken;
    sigemptyset(&taken);
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        sigaddset(&taken, wanted[i]);
    sigaddset(&taken, SIGNAL_RELAYED);
    struct sigaction hang_up;
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN) /* not nohup */
        sigaddset(&taken, SIGHUP);
    sigset_t blocked = taken;
    for (size_t i = 0; i < COUNT_OF(unwanted); i++)
        sigaddset(&blocked, unwanted[i]);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    /* A shell starts its background commands with the first two ignored, and ranks would inherit
     * that. Ignoring the third would lose their exit statuses. */
    signal(SIGINT, SIG_DFL);
    signal(SIGQUIT, SIG_DFL);
    signal(SIGCHLD, SIG_DFL);
    int fd = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0)
        error_fatal(spawn_limit_fix(errno), "signals cannot be received: %s", strerror(errno));
    return fd;
}

int signals_next(int fd) {
    struct signalfd_siginfo signal;
    if (read(fd, &signal, sizeof signal) != sizeof signal)
        return 0;
    was_interrupt_typed |= signal.ssi_signo == SIGINT && signal.ssi_code == SI_KERNEL;
    was_relayed = (int)signal.ssi_signo == SIGNAL_RELAYED && signal_is_warning(signal.ssi_int);
    return was_relayed ? signal.ssi_int : (int)signal.ssi_signo;
}

void signals_relay(pid_t agent, int number) {
    if (!signal_is_warning(number) || sigqueue(agent, SIGNAL_RELAYED, (union sigval){number}) != 0)
        kill(agent, number);
}

bool signals_last_was_relayed(void) {
    return was_relayed;
}

void signals_exit(int status) {
    if (was_interrupt_typed && status == 128 + SIGINT) {
        sigset_t interrupt;
        sigemptyset(&interrupt);
        sigaddset(&interrupt, SIGINT);
        sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
        raise(SIGINT);
    }
    _exit(status);
}

bool signal_ends_job(int number) {
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

bool signal_is_warning(int number) {
    return number == SIGUSR1 || number == SIGUSR2 || number == SIGALRM;
}

const char *signal_describe(int number) {
    static char text[96];
    snprintf(text, sizeof text, "signal %d (%s)", number, strsignal(number));
    return text;
}
