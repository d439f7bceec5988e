/* The doctor's jobs, and what it finds. */
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"
#include "job/adapter.h"
#include "launch/doctor.h"
#include "launch/install.h"
#include "launch/spawn.h"

enum { MAX_SUBJECTS_SHOWN = 8 };

static struct finding {
    enum gravity gravity;
    struct words subjects;
    char *what, *fix;
} * findings;
static int finding_count;

void finding_add(enum gravity gravity, const char *subject, const char *fix, const char *what,
                 ...) {
    char text[2048];
    va_list values;
    va_start(values, what);
    vsnprintf(text, sizeof text, what, values);
    va_end(values);
    int index = 0;
    while (index < finding_count && strcmp(findings[index].what, text) != 0)
        index++;
    if (index == finding_count) {
        findings = memory_resize(findings, (size_t)++finding_count, sizeof *findings);
        findings[index] =
            (struct finding){gravity, {0}, memory_copy_text(text), memory_copy_text(fix)};
    }
    words_add(&findings[index].subjects, memory_copy_text(subject));
}

static void print_finding(const struct finding *finding) {
    printf("\n%s:", finding->gravity == PROBLEM ? "Problem" : "Advice");
    const struct words *subjects = &finding->subjects;
    for (int i = 0; i < subjects->count && i < MAX_SUBJECTS_SHOWN; i++)
        printf("%s %s", i ? "," : "", subjects->items[i]);
    if (subjects->count > MAX_SUBJECTS_SHOWN)
        printf(" and %d more", subjects->count - MAX_SUBJECTS_SHOWN);
    printf("\n  %s\n", finding->what);
    if (*finding->fix)
        printf("  To fix: %s.\n", finding->fix);
}

bool findings_print(void) {
    int problems = 0;
    for (int i = 0; i < finding_count; i++)
        if (findings[i].gravity == ADVICE)
            print_finding(&findings[i]);
    for (int i = 0; i < finding_count; i++)
        if (findings[i].gravity == PROBLEM) {
            print_finding(&findings[i]);
            problems++;
        }
    if (problems)
        printf("\n%d problem%s found.\n", problems, problems == 1 ? "" : "s");
    else
        puts("\nNo problem found.");
    return problems;
}

const char *trial_program(void) {
    static char *path;
    if (!path)
        path = install_path("lib/muster/doctor");
    return path;
}

static FILE *open_capture(void) {
    FILE *file = fdopen(memfd_create("doctor", MFD_CLOEXEC), "r");
    if (!file)
        error_fatal("raise `ulimit -n`", "cannot keep the output of a job: %m");
    return file;
}

struct trial trial_start(const char *hosts, const char *ranks_per_host, const char *task) {
    struct trial trial = {.output = open_capture(), .errors = open_capture()};
    char *mpiexec = install_path("bin/mpiexec");
    const char *arguments[] = {
        mpiexec,  "--plain", "--timeout=120", "--profile=off", "--set=check=off",
        "--host", hosts,     "--ppn",         ranks_per_host,  trial_program(),
        task,     NULL};
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    trial.pid = spawn_start(&(struct spawn){
        .path = mpiexec,
        .arguments = (char **)arguments,
        .environment = environ,
        .streams = {nothing, fileno(trial.output), fileno(trial.errors)},
    });
    if (trial.pid < 0)
        error_fatal("install Muster again", "cannot run %s: %m", mpiexec);
    close(nothing);
    free(mpiexec);
    return trial;
}

/* mpiexec's message has the cause and the fix, and what came before it may be the remote shell's.
 */
static void add_failure(FILE *errors, const char *subject) {
    char text[2048] = "", line[2048];
    size_t length = 0;
    rewind(errors);
    while (length < sizeof text && fgets(line, sizeof line, errors)) {
        const char *start = line + (strncmp(line, "muster: ", 8) == 0 ? 8 : strspn(line, " "));
        length += (size_t)snprintf(text + length, sizeof text - length, "%s%.*s",
                                   length ? "\n  " : "", (int)strcspn(start, "\r\n"), start);
    }
    finding_add(PROBLEM, subject,
                strstr(text, "To fix:") ? "" : "mend what the message names, and check again", "%s",
                length ? text : "A test job failed without a message.");
}

static bool tells_of_fallback(FILE *errors) {
    char line[2048];
    rewind(errors);
    while (fgets(line, sizeof line, errors))
        if (strstr(line, FABRIC_FALLBACK))
            return true;
    return false;
}

FILE *trial_finish(struct trial trial, const char *subject) {
    int status = 1;
    waitpid(trial.pid, &status, 0);
    if (status || tells_of_fallback(trial.errors))
        add_failure(trial.errors, subject);
    fclose(trial.errors);
    rewind(trial.output);
    if (!status)
        return trial.output;
    fclose(trial.output);
    return NULL;
}
