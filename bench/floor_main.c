/* What the machine can do with no MPI at all, and a stopwatch.
 *   floor memory FOLDER CPUS RANKS      serves the driver: ping-pong and barrier in shared memory
 *   floor tcp FOLDER CPUS RANK HOST     the same for one end of a TCP connection; rank 0 is on HOST
 *   floor spawn RANKS                   starts that many processes that do nothing, and waits
 *   floor time COMMAND...               prints the seconds that a command takes */
#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock.h"
#include "serve.h"

enum { SHORT = LINE - sizeof(long), CHUNK = 16 << 10, CHUNKS = 16, DIAL_ATTEMPTS = 1000 };
#define PORT "47011"

static void (*send_bytes)(const char *bytes, size_t size);
static void (*receive_bytes)(char *bytes, size_t size);
static int own_rank, rank_count;

static void prepare_ping_pong(struct trial *trial) {
    trial_reserve(trial, trial->size, trial->size);
    trial->operations = 2;
}

static void ping_pong(const struct trial *trial, long step) {
    for (int turn = 0; turn < 2; turn++) {
        if (turn != trial->leads) {
            payload_write(trial->out, trial->size, (double)step);
            send_bytes(trial->out, trial->size);
        } else {
            receive_bytes(trial->in, trial->size);
            payload_check(trial->in, trial->size, (double)step);
        }
    }
}

/* ---- Shared memory: one line for a short message, else a ring of chunks, copied in and out ----
 */

struct channel {
    _Alignas(2 * LINE) atomic_long stamp;
    char line[SHORT];
    _Alignas(2 * LINE) atomic_long written;
    _Alignas(2 * LINE) atomic_long read;
    _Alignas(2 * LINE) char chunks[CHUNKS][CHUNK];
};

static struct {
    _Alignas(2 * LINE) atomic_long arrivals;
    struct channel to[2];
} * shared;
static int is_crowded;

static void await_at_least(atomic_long *counter, long value) {
    while (atomic_load_explicit(counter, memory_order_acquire) < value)
        if (is_crowded)
            sched_yield();
}

static void memory_send(const char *bytes, size_t size) {
    static long stamp, written;
    struct channel *channel = &shared->to[!own_rank];
    if (size <= SHORT) {
        memcpy(channel->line, bytes, size);
        atomic_store_explicit(&channel->stamp, ++stamp, memory_order_release);
        return;
    }
    for (size_t at = 0; at < size; at += CHUNK) {
        if (at >= (size_t)CHUNKS * CHUNK) /* the answer to the last message emptied the ring */
            await_at_least(&channel->read, written - CHUNKS + 1);
        memcpy(channel->chunks[written % CHUNKS], bytes + at,
               size - at < CHUNK ? size - at : CHUNK);
        atomic_store_explicit(&channel->written, ++written, memory_order_release);
    }
}

static void memory_receive(char *bytes, size_t size) {
    static long stamp, read;
    struct channel *channel = &shared->to[own_rank];
    if (size <= SHORT) {
        await_at_least(&channel->stamp, ++stamp);
        memcpy(bytes, channel->line, size);
        return;
    }
    for (size_t at = 0; at < size; at += CHUNK) {
        await_at_least(&channel->written, read + 1);
        memcpy(bytes + at, channel->chunks[read % CHUNKS], size - at < CHUNK ? size - at : CHUNK);
        atomic_store_explicit(&channel->read, ++read, memory_order_release);
    }
}

static void memory_barrier(void) {
    static long expected;
    atomic_fetch_add(&shared->arrivals, 1);
    await_at_least(&shared->arrivals, expected += rank_count);
}

static void barrier_step(const struct trial *trial, long step) {
    (void)trial;
    (void)step;
    memory_barrier();
}

static const struct kernel kernels[] = {
    {"latency", prepare_ping_pong, ping_pong, NULL},
    {"barrier", NULL, barrier_step, NULL},
    {0},
};
static const struct kernel *const tables[] = {kernels, NULL};

static int await_children(void) {
    int status = 0, failed = 0;
    while (wait(&status) > 0)
        failed |= status != 0;
    return failed;
}

static int serve_memory(const char *folder, const char *cpus) {
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        fail("cannot map shared memory");
    is_crowded = strcmp(cpus, "any") == 0;
    send_bytes = memory_send;
    receive_bytes = memory_receive;
    for (int rank = 1; rank < rank_count && own_rank == 0; rank++)
        if (fork() == 0)
            own_rank = rank;
    serve(folder, cpus, own_rank, rank_count, tables, memory_barrier);
    return await_children();
}

/* ---- TCP: both ends spin on the socket ---- */

static int connection;

static size_t moved(ssize_t result) {
    if (result == 0 || (result < 0 && errno != EAGAIN))
        fail("the connection broke");
    return result < 0 ? 0 : result;
}

/* Even an empty message has to arrive. */
static void tcp_send(const char *bytes, size_t size) {
    bytes = size ? bytes : "";
    size += !size;
    for (size_t at = 0; at < size;)
        at += moved(send(connection, bytes + at, size - at, MSG_DONTWAIT));
}

static void tcp_receive(char *bytes, size_t size) {
    static char token;
    bytes = size ? bytes : &token;
    size += !size;
    for (size_t at = 0; at < size;)
        at += moved(recv(connection, bytes + at, size - at, MSG_DONTWAIT));
}

static void tcp_barrier(void) {
    tcp_send(NULL, 0);
    tcp_receive(NULL, 0);
}

static int open_connection(const struct addrinfo *address) {
    for (int attempt = 0; attempt < DIAL_ATTEMPTS; attempt++) {
        int end = socket(address->ai_family, SOCK_STREAM, 0);
        setsockopt(end, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
        if (own_rank == 0 && bind(end, address->ai_addr, address->ai_addrlen) == 0 &&
            listen(end, 1) == 0)
            return accept(end, NULL, NULL);
        if (own_rank == 1 && connect(end, address->ai_addr, address->ai_addrlen) == 0)
            return end;
        close(end);
        usleep(10000);
    }
    fail("cannot connect");
}

static int serve_tcp(const char *folder, const char *cpus, const char *host) {
    struct addrinfo *address = NULL;
    if (getaddrinfo(host, PORT, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &address) != 0)
        fail("unknown host");
    connection = open_connection(address);
    freeaddrinfo(address);
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    send_bytes = tcp_send;
    receive_bytes = tcp_receive;
    serve(folder, cpus, own_rank, 2, tables, tcp_barrier);
    return 0;
}

/* ---- Processes ---- */

static int run_copies(char **command, long copies) {
    for (long i = 0; i < copies; i++)
        if (posix_spawnp(NULL, command[0], NULL, NULL, command, environ) != 0)
            fail("cannot start a process");
    return await_children();
}

static int time_command(char **command) {
    double start = seconds_now();
    int failed = run_copies(command, 1);
    printf("%.6e\n", seconds_now() - start);
    return failed;
}

int main(int argc, char **argv) {
    if (argc == 1)
        return 0;
    if (argc == 3 && strcmp(argv[1], "spawn") == 0)
        return run_copies((char *[]){argv[0], NULL}, strtol(argv[2], NULL, 10));
    if (argc > 2 && strcmp(argv[1], "time") == 0)
        return time_command(argv + 2);
    if (argc == 5 && strcmp(argv[1], "memory") == 0) {
        rank_count = (int)strtol(argv[4], NULL, 10);
        return serve_memory(argv[2], argv[3]);
    }
    if (argc == 6 && strcmp(argv[1], "tcp") == 0) {
        own_rank = (int)strtol(argv[4], NULL, 10);
        return serve_tcp(argv[2], argv[3], argv[5]);
    }
    fail("this program is run by run.py");
}
