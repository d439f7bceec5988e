/* stack.h - reads another process's stack and names its frames, with libdw, which is loaded on
 * first use. It is for errands (errand.h): it may be slow, and keeps what it has read. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include "job/statement.h"

struct stack {
    struct Dwfl *files; /* those that the process has mapped; NULL when they are not known */
    int count;
    uint64_t frames[STATEMENT_FRAMES]; /* an address within each call, the innermost first */
    bool is_kept;                      /* later stacks use its files */
};

/* Each leaves the stack empty where it cannot be had. */
void stack_of_statement(pid_t pid, const struct statement *statement, struct stack *stack);

/* Of the main thread, which is stopped for a moment. */
void stack_of_process(pid_t pid, struct stack *stack);

/* Of the thread that crashed. Returns the process's id, or 0. */
pid_t stack_of_core(const char *path, struct stack *stack);

/* If the innermost frames are MPI's: takes them off, and returns the name of the call, which lasts
 * until the next one. Else NULL. */
const char *stack_take_call(struct stack *stack);

/* Prints a line for each of the innermost frames, up to main, and ends the use of the stack. */
void stack_print(struct stack *stack, int most_lines, FILE *output);
