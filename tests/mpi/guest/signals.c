/* The library leaves signals to the program: its SIGSEGV handler still runs, no disposition or
 * mask changes, and a storm of signals breaks no transfer.
 * Ranks: 1 2 */
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "message.h"

enum { RESTORER = 0x04000000 }; /* the flag that libc adds to an action that it puts back */

static struct sigaction actions[NSIG];
static sigset_t mask;
static char *page;
static size_t page_size;
static volatile sig_atomic_t faults, alarms;

static void on_signal(int number) {
    if (number == SIGALRM) {
        alarms++;
        return;
    }
    faults++;
    mprotect(page, page_size, PROT_READ | PROT_WRITE);
}

static void check_nothing_changed(void) {
    sigset_t now;
    sigprocmask(SIG_SETMASK, NULL, &now);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        check_case("signal %d", number);
        sigaction(number, NULL, &action);
        CHECK(action.sa_handler == actions[number].sa_handler);
        CHECK_EQUAL(action.sa_flags | RESTORER, actions[number].sa_flags | RESTORER);
        CHECK_EQUAL(sigismember(&now, number), sigismember(&mask, number));
    }
}

static void exchange_under_alarms(void) {
    struct itimerval often = {{0, 500}, {0, 500}}, never = {0};
    setitimer(ITIMER_REAL, &often, NULL);
    for (int round = 0; round < 3 * COUNT_OF(typical_sizes); round++) {
        int size = typical_sizes[round % COUNT_OF(typical_sizes)];
        struct transfer receive = start_receive(size, partner(), round);
        for (int until = alarms + 5; round % 2 == world_rank && alarms < until;)
            pause(); /* meanwhile the partner is interrupted in its wait */
        send_pattern(size, partner(), round);
        finish(receive);
    }
    setitimer(ITIMER_REAL, &never, NULL);
}

int main(void) {
    page_size = sysconf(_SC_PAGESIZE);
    page = mmap(NULL, page_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_signal}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_signal}, NULL);
    sigprocmask(SIG_SETMASK, NULL, &mask);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &actions[number]);

    check_start();
    check_nothing_changed();
    *(volatile char *)page = 1;
    CHECK_EQUAL(faults, 1);
    exchange_under_alarms();
    check_finish();
    check_nothing_changed();
    return 0;
}
