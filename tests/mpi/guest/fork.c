/* A rank can fork and run commands in the middle of a transfer. Its child neither disturbs the job
 * nor writes into its memory, and the environment stays as it was.
 * Ranks: 1 2 */
#include <sys/wait.h>
#include <unistd.h>

#include "message.h"

static uint64_t environment_hash(void) {
    uint64_t hash = 0;
    for (char **entry = environ; *entry; entry++)
        for (const char *letter = *entry; *letter; letter++)
            hash = hash * 131 + *letter;
    return hash;
}

static void fork_during_transfer(int size) {
    check_case("%d bytes", size);
    struct transfer send = start_send(size, partner(), 1),
                    receive = start_receive(size, partner(), 1);
    int *allocated = NULL, status = -1;
    MPI_Alloc_mem(sizeof *allocated, MPI_INFO_NULL, &allocated);
    *allocated = 1;
    pid_t child = fork();
    if (child == 0) {
        *allocated = 2;
        memset(send.payload.bytes, 0, size);
        memset(receive.payload.bytes, 0, size);
        exit(0); /* with the exit handlers */
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    CHECK_EQUAL(*allocated, 1);
    CHECK_EQUAL(WEXITSTATUS(system("exit 3")), 3);
    finish(receive);
    finish(send);
    MPI_Free_mem(allocated);
}

int main(void) {
    uint64_t before = environment_hash();
    check_start();
    for (int i = 0; i < COUNT_OF(typical_sizes); i++)
        fork_during_transfer(typical_sizes[i]);
    CHECK(environment_hash() == before);
    return check_finish();
}
