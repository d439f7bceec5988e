/* agents.h - what the harnesses of an agent's parts share. */
#pragma once

#include "fuzz.h"
#include "launch/description.h"
#include "launch/message.h"
#include "launch/signals.h"

int __wrap_front_split(bool relays_input);

int __wrap_front_split(bool relays_input) {
    (void)relays_input;
    return signals_open();
}

/* Two ranks on one host, and one on another. */
static inline struct description sample_job(void) {
    static struct job_run runs[] = {{0, 2, 0, 0, 0}, {2, 1, 1, 0, 0}};
    static char *hosts[] = {"a", "b", NULL}, *words[] = {"/bin/true", NULL};
    static char *variables[] = {"MUSTER_BIND_TO=none", "A=1", NULL};
    static struct program program = {.arguments = {words, 1, 2}, .folder = ""};
    return (struct description){.plan = {.size = 3,
                                         .host_count = 2,
                                         .max_local_count = 2,
                                         .run_count = 2,
                                         .networked = true},
                                .runs = runs,
                                .hosts = {hosts, 2, 3},
                                .input_rank = INPUT_TO_ALL,
                                .programs = &program,
                                .program_count = 1,
                                .environment = {variables, 2, 3},
                                .folder = "/",
                                .agent_path = "mpiexec"};
}

static inline void add_message(enum message_type type, int subject, int number, const void *body,
                               size_t size) {
    struct message message = {type, STREAM_OUTPUT, subject, number, (uint32_t)size, NULL};
    fuzz_add(&message, offsetof(struct message, body));
    fuzz_add(body, size);
}
