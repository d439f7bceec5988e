/* Jobs that stand still, for good or for a while: `deadlock NAME [SECONDS]`. The tests find the
 * lines that a report must name by the comments that end them. */
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { LONG = 1 << 20 };

static int rank, size, next, value, seconds;
static char data[LONG];
static volatile unsigned work;

static void both_receive(void) {
    MPI_Recv(&value, 1, MPI_INT, next, 7, WORLD, MPI_STATUS_IGNORE); /* both-receive */
    MPI_Send(&value, 1, MPI_INT, next, 7, WORLD);
}

static void both_send(void) {
    MPI_Send(data, LONG, MPI_CHAR, next, 3, WORLD); /* both-send */
    MPI_Recv(data, LONG, MPI_CHAR, MPI_ANY_SOURCE, 3, WORLD, MPI_STATUS_IGNORE);
}

static void synchronous_ring(void) {
    MPI_Ssend(&value, 1, MPI_INT, next, rank, WORLD); /* synchronous-ring */
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
}

static void wrong_tag(void) {
    if (rank == 0)
        MPI_Send(&value, 1, MPI_INT, 1, 8, WORLD);
    if (rank == 1)
        MPI_Recv(&value, 1, MPI_INT, 0, 7, WORLD, MPI_STATUS_IGNORE); /* wrong-tag */
}

static void wrong_communicator(void) {
    MPI_Comm reversed;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Comm_set_name(reversed, "rows\033[0m");
    if (rank == 0)
        MPI_Send(&value, 1, MPI_INT, 1, 7, WORLD);
    if (rank == 1)
        MPI_Probe(size - 1, 7, reversed, MPI_STATUS_IGNORE); /* wrong-communicator */
}

static void missed_barrier(void) {
    if (rank == 0)
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD); /* missed-barrier */
}

static void crossed_collectives(void) {
    MPI_Comm copies[2];
    MPI_Comm_dup(WORLD, &copies[0]);
    MPI_Comm_dup(WORLD, &copies[1]);
    for (int i = 0; i < 2; i++) {
        MPI_Comm comm = copies[(i + rank) % 2];
        MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, comm); /* crossed-collectives */
    }
}

static void different_roots(void) {
    MPI_Bcast(&value, 1, MPI_INT, next, WORLD); /* different-roots */
}

static void missing_message(void) {
    MPI_Request requests[2];
    MPI_Irecv(&data[0], 1, MPI_CHAR, next, 1, WORLD, &requests[0]);
    MPI_Irecv(&data[1], 1, MPI_CHAR, next, 2, WORLD, &requests[1]);
    MPI_Send(&value, 1, MPI_CHAR, (rank + size - 1) % size, 1, WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* missing-message */
}

static MPI_Win make_window(void) {
    MPI_Win window;
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &(void *){NULL}, &window);
    return window;
}

/* The flush makes sure that a lock is held. */
static void lock(int target, MPI_Win window) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
    MPI_Put(data, 1, MPI_CHAR, target, 0, 1, MPI_CHAR, window);
    MPI_Win_flush(target, window);
}

static void crossed_locks(void) {
    MPI_Win window = make_window();
    lock(rank, window);
    MPI_Barrier(WORLD);
    lock(next, window); /* crossed-locks */
}

/* Rank 0 leaves with its session, while rank 1 still waits for it. */
static void abandoned(void) {
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank);
    if (rank == 1)
        MPI_Recv(&value, 1, MPI_INT, 0, 7, comm, MPI_STATUS_IGNORE);
    MPI_Session_finalize(&session);
}

/* In the next ones, rank 0 holds the others up for some seconds. */
static void computes(void) {
    for (double end = MPI_Wtime() + seconds; rank == 0 && MPI_Wtime() < end;)
        for (int i = 0; i < 1000; i++)
            work++;
}

static void sleeps(void) {
    if (rank == 0)
        sleep((unsigned)seconds);
}

static void reads(void) {
    if (rank == 0 && getchar() != 'x') /* reads */
        MPI_Abort(WORLD, 9);
}

static void release_all(void) {
    for (int other = 0; other < size; other++)
        MPI_Send(&value, 1, MPI_INT, other, 7, WORLD);
}

static void await_release(void) {
    MPI_Recv(&(int){0}, 1, MPI_INT, 0, 7, WORLD, MPI_STATUS_IGNORE);
}

static void tests(void) {
    int found = 0;
    for (double end = MPI_Wtime() + seconds; rank == 0 && MPI_Wtime() < end; usleep(1000))
        MPI_Iprobe(MPI_ANY_SOURCE, 7, WORLD, &found, MPI_STATUS_IGNORE);
}

static void *release_later(void *unused) {
    sleeps();
    release_all();
    return unused;
}

static void thread_sends(void) {
    pthread_t thread = {0};
    if (rank == 0)
        pthread_create(&thread, NULL, release_later, NULL);
    await_release();
    if (rank == 0)
        pthread_join(thread, NULL);
}

static void reduce_slowly(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)in, (void)inout, (void)count, (void)type;
    sleep((unsigned)seconds);
}

/* With a progress thread, that one runs the function, and the program's waits meanwhile. */
static void reduces(void) {
    MPI_Op op;
    MPI_Request request;
    MPI_Op_create(reduce_slowly, 1, &op);
    usleep(rank ? 100000 : 0);
    MPI_Ireduce(&rank, &value, 1, MPI_INT, op, 0, WORLD, &request);
    usleep(300000);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Each rank waits for most of the time, but a token keeps going round. */
static void passes_token(void) {
    for (int turn = 0; turn < 3 * seconds; turn++) {
        if (turn % size == rank)
            usleep(330000);
        MPI_Bcast(&value, 1, MPI_INT, turn % size, WORLD);
    }
}

static void accepts(void) {
    char port[MPI_MAX_PORT_NAME];
    MPI_Info info;
    MPI_Comm other;
    MPI_Info_create(&info);
    snprintf(port, sizeof port, "%d", seconds);
    MPI_Info_set(info, "timeout", port);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (rank == 0)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Comm_accept(port, info, 0, WORLD, &other);
}

static char *program;

static void spawns(void) {
    char duration[16];
    MPI_Comm other;
    snprintf(duration, sizeof duration, "%d", seconds);
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL)
        MPI_Comm_spawn(program, (char *[]){"spawns", duration, NULL}, 1, MPI_INFO_NULL, 0, WORLD,
                       &other, MPI_ERRCODES_IGNORE);
    else
        sleeps();
    MPI_Barrier(other);
    MPI_Comm_disconnect(&other);
}

static sem_t woken;

static void wake(int number) {
    (void)number;
    sem_post(&woken);
}

static void *release_when_woken(void *unused) {
    while (sem_wait(&woken) != 0)
        continue;
    if (rank == 0)
        release_all();
    return unused;
}

/* Only SIGUSR1 ends this. */
static void thread_is_parked(void) {
    pthread_t thread;
    sem_init(&woken, 0, 0);
    signal(SIGUSR1, wake);
    pthread_create(&thread, NULL, release_when_woken, NULL);
    await_release();
    pthread_join(thread, NULL);
}

static void crashes(void) {
    if (rank == size - 1)
        *(volatile char *)(intptr_t)value = 1; /* crashes */
    MPI_Barrier(WORLD);
}

static const struct {
    const char *name;
    void (*play)(void);
    int level;
} parts[] = {
    {"both-receive", both_receive, MPI_THREAD_SINGLE},
    {"both-send", both_send, MPI_THREAD_SINGLE},
    {"synchronous-ring", synchronous_ring, MPI_THREAD_SINGLE},
    {"wrong-tag", wrong_tag, MPI_THREAD_SINGLE},
    {"wrong-communicator", wrong_communicator, MPI_THREAD_SINGLE},
    {"missed-barrier", missed_barrier, MPI_THREAD_SINGLE},
    {"crossed-collectives", crossed_collectives, MPI_THREAD_SINGLE},
    {"different-roots", different_roots, MPI_THREAD_SINGLE},
    {"missing-message", missing_message, MPI_THREAD_MULTIPLE},
    {"crossed-locks", crossed_locks, MPI_THREAD_SINGLE},
    {"idle-pool", thread_is_parked, MPI_THREAD_FUNNELED},
    {"parked-thread", thread_is_parked, MPI_THREAD_MULTIPLE},
    {"computes", computes, MPI_THREAD_SINGLE},
    {"sleeps", sleeps, MPI_THREAD_SINGLE},
    {"reads", reads, MPI_THREAD_SINGLE},
    {"tests", tests, MPI_THREAD_SINGLE},
    {"thread-sends", thread_sends, MPI_THREAD_MULTIPLE},
    {"reduces", reduces, MPI_THREAD_SINGLE},
    {"passes-token", passes_token, MPI_THREAD_SINGLE},
    {"accepts", accepts, MPI_THREAD_SINGLE},
    {"spawns", spawns, MPI_THREAD_SINGLE},
    {"crashes", crashes, MPI_THREAD_SINGLE},
};

int main(int count, char **arguments) {
    const char *name = count > 1 ? arguments[1] : "";
    program = arguments[0];
    seconds = count > 2 ? (int)strtol(arguments[2], NULL, 10) : 0;
    if (strcmp(name, "abandoned") == 0) {
        abandoned();
        return 0;
    }
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        if (strcmp(name, parts[i].name) != 0)
            continue;
        MPI_Init_thread(NULL, NULL, parts[i].level, &(int){0});
        MPI_Comm_rank(WORLD, &rank);
        MPI_Comm_size(WORLD, &size);
        next = (rank + 1) % size;
        parts[i].play();
        return MPI_Finalize();
    }
    return 2;
}
