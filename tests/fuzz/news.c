/* The agents' channel upward: all that a remote shell writes to mpiexec. */
#include <fcntl.h>
#include <unistd.h>

#include "agents.h"
#include "launch/loop.h"
#include "launch/root.h"
#include "launch/sentry.h"
#include "launch/starter.h"

#define GREETING "Welcome!\n\n\x01muster agent " MUSTER_VERSION "\n"

static int channel = -1;

enum error __wrap_starter_start(const char *host, const char *path, struct starter *starter);

enum error __wrap_starter_start(const char *host, const char *path, struct starter *starter) {
    (void)host, (void)path;
    int errors[2];
    if (channel < 0 || pipe2(errors, O_NONBLOCK))
        return error_set(ERROR_OTHER, NULL, "the host is down");
    *starter = (struct starter){0, channel, errors[0]};
    channel = -1;
    return ERROR_NONE;
}

bool fuzz_read(char *bytes, size_t size) {
    struct description job = sample_job();
    int input[2];
    FUZZ_CHECK(pipe(input) == 0 && dup2(input[0], STDIN_FILENO) == STDIN_FILENO);
    channel = fuzz_socket(bytes, size);
    root_run(&job, -1, 0);
}

static void add_start(void) {
    static const struct card card = {.name = "a", .address_count = 1};
    fuzz_add(GREETING, strlen(GREETING));
    add_message(MESSAGE_READY, 0, 0, &card, sizeof card);
    add_message(MESSAGE_READY, 1, 0, NULL, 0);
}

static void seed_with_end(enum verdict verdict) {
    add_message(MESSAGE_DONE, 0, 0, NULL, 0);
    fuzz_seed_added(verdict);
}

static void add_deadlock(void) {
    static const char sighting[] = "\0\0\0\0\2\0\0\0MPI_Recv from \0012\nmain\n";
    for (int round = 0; round < 2; round++)
        for (int host = 0; host < 2; host++)
            add_message(MESSAGE_TALLY, host, 0,
                        &(struct tally){.epochs = 1, .waiting = 1, .round = round},
                        sizeof(struct tally));
    add_message(MESSAGE_SIGHTINGS, 0, 1, sighting, sizeof sighting);
    add_message(MESSAGE_VACATED, 1, 0, NULL, 0);
}

void fuzz_start(void) {
    fuzz_fork_for_each_input();
    setenv("MUSTER_FANOUT", "1", true);
    setenv("MUSTER_LABEL", "%r@%h ", true);
    add_start();
    add_message(MESSAGE_OUTPUT, 2, 0, "one\ntw", 6);
    add_message(MESSAGE_OUTPUT, 0, 0, "o\n", 2);
    add_message(MESSAGE_INPUT_CREDIT, 1, 5, NULL, 0);
    add_message(MESSAGE_CLAIMED, 0, 1, NULL, 0);
    add_message(MESSAGE_FENCE, 0, 0, "k\0v", 4);
    add_message(MESSAGE_FENCE, 0, 0, NULL, 0);
    add_message(MESSAGE_PROCESSES, 0, 0, (int[]){7, 8}, 2 * sizeof(int));
    add_message(MESSAGE_EXITED, 2, 1, NULL, 0);
    seed_with_end(ACCEPTED_INPUT);
    add_start();
    add_deadlock();
    add_message(MESSAGE_POSTMORTEM, 0, 3, "main\n", 5);
    add_message(MESSAGE_FAILURE, 0, 1, "\3\0\0\0rank 1 died", 15);
    seed_with_end(REFUSED_INPUT);
    add_start();
    add_message(MESSAGE_UNREACHED, 0, 0, &(int){1 << 20}, sizeof(int));
    seed_with_end(REFUSED_INPUT);
    add_start();
    add_message(MESSAGE_INPUT_CREDIT, 3, 1, NULL, 0);
    seed_with_end(REFUSED_INPUT);
}
