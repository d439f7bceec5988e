#include "launch/progress.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/variable.h"
#include "launch/agent.h"
#include "launch/console.h"
#include "launch/loop.h"

#define WIPE "\r\033[K"
#define WRAP_OFF "\033[?7l" /* a line that wrapped could not be wiped */
#define WRAP_ON "\033[?7h"

enum { QUIET_MS = 1000, REDRAW_MS = 250, NAMES_SHOWN = 3 };

static struct event *timer;
static bool *is_ready, is_shown;
static int64_t began;

static void draw(void *unused) {
    (void)unused;
    const struct words *hosts = &agent.job.hosts;
    char names[256] = "", line[512];
    int awaited = 0, length = 0;
    for (int host = 0; host < hosts->count; host++)
        if (!is_ready[host] && awaited++ < NAMES_SHOWN)
            length += snprintf(names + length, sizeof names - (size_t)length, "%s%.64s",
                               length ? ", " : "", hosts->items[host]);
    length =
        snprintf(line, sizeof line,
                 WIPE WRAP_OFF "muster: %d of %d hosts ready after %d s; waiting for %s%s" WRAP_ON,
                 hosts->count - awaited, hosts->count, (int)((clock_now() - began) / SECONDS),
                 names, awaited > NAMES_SHOWN ? ", ..." : "");
    if (!console_is_congested(STREAM_ERRORS))
        console_say(line, (size_t)length);
    is_shown = true;
    loop_after(timer, REDRAW_MS);
}

void progress_begin(void) {
    if (!*agent.job.agent_path || !isatty(STDERR_FILENO) ||
        strcmp(variable_text("TERM", "dumb"), "dumb") == 0)
        return;
    is_ready = memory_zeroed((size_t)agent.job.hosts.count, sizeof *is_ready);
    began = clock_now();
    timer = loop_timer(draw, NULL);
    loop_after(timer, QUIET_MS);
}

void progress_host_is_ready(int host) {
    if (timer && host >= 0 && host < agent.job.hosts.count)
        is_ready[host] = true;
}

void progress_wipe(void) {
    if (is_shown)
        console_say(WIPE, strlen(WIPE));
    is_shown = false;
}

void progress_end(void) {
    progress_wipe();
    loop_forget(&timer);
}
