/* Plays one part in a test of schedulers and foreign launchers: `task NAME`. */
#include <mpi.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, size;
static char cpus_before[256];

static char *list_cpus(char text[256]) {
    cpu_set_t set;
    sched_getaffinity(0, sizeof set, &set);
    text[0] = '\0';
    for (int cpu = 0, used = 0; cpu < CPU_SETSIZE && used < 240; cpu++)
        if (CPU_ISSET(cpu, &set))
            used += sprintf(text + used, "%s%d", used ? "," : "", cpu);
    return text;
}

/* Prints the CPUs that the process had before MPI_Init, and has now. */
static void cpus(void) {
    printf("%s then %s\n", cpus_before, list_cpus((char[256]){0}));
}

/* Sends to every rank directly, so that each pair needs a connection of its own. */
static void all_to_all(void) {
    int wrong = 0, all_wrong = 0;
    for (int step = 1; step < size; step++) {
        int to = (rank + step) % size, from = (rank + size - step) % size, got = -1;
        MPI_Sendrecv(&(int){rank * size + to}, 1, MPI_INT, to, 0, &got, 1, MPI_INT, from, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        wrong += got != from * size + rank;
    }
    MPI_Reduce(&wrong, &all_wrong, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d ranks, %d wrong\n", size, all_wrong);
}

/* The last rank dies while the others poll for it, and so never sleep. */
static void crash_while_polling(void) {
    if (rank == size - 1)
        raise(SIGKILL);
    for (int arrived = 0; !arrived;)
        MPI_Iprobe(size - 1, 0, MPI_COMM_WORLD, &arrived, MPI_STATUS_IGNORE);
}

/* The last rank dies once the others are in MPI_Finalize, and have their connections to it. */
static void crash_at_the_end(void) {
    for (double end = MPI_Wtime() + 0.5; rank == size - 1 && MPI_Wtime() < end; usleep(1000))
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &(int){0}, MPI_STATUS_IGNORE);
    if (rank == size - 1)
        raise(SIGKILL);
}

/* The first rank computes for longer than it takes the others to look for the dead. */
static void straggle(void) {
    if (rank == 0)
        sleep(3);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        puts("all are alive");
}

/* After MPI_Finalize, sums the ranks in a session. */
static void again(void) {
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    int sum = 0;
    MPI_Finalize();
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "again", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    printf("rank %d of %d sum %d on a session\n", rank, size, sum);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    exit(MPI_Session_finalize(&session));
}

/* Spawns two more of itself. Each side prints the size of the other. */
static void spawn(void) {
    MPI_Comm other;
    int others = 0;
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL)
        MPI_Comm_spawn("./task", (char *[]){"spawn", NULL}, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD,
                       &other, MPI_ERRCODES_IGNORE);
    MPI_Comm_remote_size(other, &others);
    if (rank == 0)
        printf("%d see %d\n", size, others);
    MPI_Comm_disconnect(&other);
}

static const struct {
    const char *name;
    void (*play)(void);
} parts[] = {
    {"cpus", cpus},
    {"all-to-all", all_to_all},
    {"crash-while-polling", crash_while_polling},
    {"crash-at-the-end", crash_at_the_end},
    {"straggle", straggle},
    {"again", again},
    {"spawn", spawn},
};

int main(int argc, char **argv) {
    list_cpus(cpus_before);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (size_t i = 0; argc > 1 && i < sizeof parts / sizeof *parts; i++)
        if (strcmp(argv[1], parts[i].name) == 0) {
            parts[i].play();
            return MPI_Finalize();
        }
    return MPI_Abort(MPI_COMM_WORLD, 97);
}
