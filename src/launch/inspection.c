#include "launch/inspection.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "job/socket.h"
#include "launch/agent.h"
#include "launch/errand.h"
#include "launch/ranks.h"
#include "launch/stack.h"

#define ANSWER_PATIENCE (1 * SECONDS)
#define STACKS_TIME (ERRAND_SECONDS * SECONDS * 2 / 3)

enum { CALLER_LINES = 4, STACK_LINES = 8, CRASH_LINES = 16, CORE_AGE_SECONDS = 600 };

static const char *crash_folder;

static bool is_blocked(const struct statement *statement) {
    return statement && statement_is_stalled(statement->epoch) && !statement->is_gone;
}

static bool is_described(const struct statement *statement) {
    return is_blocked(statement) && statement->described == statement->epoch;
}

static void await_statements(struct segment *segment) {
    int64_t start = clock_now();
    segment->question++;
    for (int local = 0; local < ranks_count(); local++) {
        const struct statement *statement = segment_statement(segment, local);
        while (is_blocked(statement) && !is_described(statement) && ranks_process(local) &&
               socket_back_off(start, start + ANSWER_PATIENCE))
            continue;
    }
}

static void describe_blocked(pid_t pid, const struct statement *statement, FILE *output) {
    struct stack stack;
    stack_of_statement(pid, statement, &stack);
    const char *call = stack_take_call(&stack);
    fprintf(output, "blocked in %s%s%s\n%.*s", call ? call : "an MPI call",
            statement->doubts & DOUBT_THREADS ? ", with other threads" : "",
            statement->doubts & DOUBT_TRACED ? ", traced" : "", STATEMENT_TEXT_SIZE,
            statement->text);
    stack_print(&stack, CALLER_LINES, output);
}

static void describe_running(pid_t pid, bool has_time, FILE *output) {
    struct stack stack = {0};
    if (has_time)
        stack_of_process(pid, &stack);
    const char *call = stack_take_call(&stack);
    if (call)
        fprintf(output, "in %s\n", call);
    else
        fputs(stack.count ? "outside MPI\n" : "not blocked in MPI; its stack cannot be read\n",
              output);
    stack_print(&stack, call ? CALLER_LINES : STACK_LINES, output);
}

static void inspect(FILE *output) {
    int64_t deadline = clock_now() + STACKS_TIME;
    struct segment *segment = ranks_segment();
    if (segment)
        await_statements(segment);
    for (int local = 0; local < ranks_count(); local++) {
        const struct statement *statement = segment ? segment_statement(segment, local) : NULL;
        pid_t pid = ranks_process(local);
        bool has_testified = pid && is_described(statement);
        struct sighting sighting = {ranks_number(local), has_testified ? statement->awaited : -1};
        fwrite(&sighting, sizeof sighting, 1, output);
        if (has_testified)
            describe_blocked(pid, statement, output);
        else if (pid)
            describe_running(pid, clock_now() < deadline, output);
        else
            fputs(ranks_first_process(local) ? "exited\n" : "not started\n", output);
        fputc('\0', output);
        fflush(output);
    }
}

void inspection_start(int number) {
    errand_run(inspect, (struct message){
                            .type = MESSAGE_SIGHTINGS, .subject = agent.host, .number = number});
}

/* Turns the kernel's name for core files into a pattern for glob. It may add a process id. */
static bool read_core_pattern(char *pattern, size_t size) {
    FILE *file = fopen("/proc/sys/kernel/core_pattern", "re");
    if (!file)
        return false;
    size_t length = 0;
    for (int letter; (letter = fgetc(file)) != EOF && letter != '\n' && length + 2 < size;)
        pattern[length++] = (char)(letter == '%' && fgetc(file) != '%' ? '*' : letter);
    memcpy(pattern + length, "*", 2);
    fclose(file);
    return length && !strchr("|@", *pattern); /* those go to a program */
}

/* Ranks that crash together may overwrite each other's file, so any rank's will do. */
static bool print_if_of_a_rank(const char *path, FILE *output) {
    struct stack stack;
    pid_t pid = stack_of_core(path, &stack);
    for (int local = 0; stack.count && local < ranks_count(); local++) {
        if (ranks_first_process(local) != pid)
            continue;
        fprintf(output, "Stack of rank %d, from %s:\n", ranks_number(local), path);
        stack_print(&stack, CRASH_LINES, output);
        return true;
    }
    return false;
}

static void examine_core(FILE *output) {
    char pattern[512];
    glob_t cores;
    if ((crash_folder && chdir(crash_folder) != 0) || !read_core_pattern(pattern, sizeof pattern) ||
        glob(pattern, 0, NULL, &cores) != 0)
        return;
    for (size_t i = 0; i < cores.gl_pathc; i++) {
        struct stat file;
        bool is_new = stat(cores.gl_pathv[i], &file) == 0 && file.st_uid == geteuid() &&
                      file.st_mtime > time(NULL) - CORE_AGE_SECONDS;
        if (is_new && print_if_of_a_rank(cores.gl_pathv[i], output))
            break;
    }
    globfree(&cores);
}

void inspection_of_crash(const char *folder, int status) {
    static bool is_done;
    if (is_done)
        return;
    is_done = true;
    crash_folder = folder;
    errand_run(examine_core, (struct message){.type = MESSAGE_POSTMORTEM, .number = status});
}
