/* The MPI program that `muster doctor` runs. It prints lines of fields that tabs separate.
 *     doctor host     host VERSION LOCKED_BYTES OPEN_FILES HAS_RDMA MEGABITS INTERFACES
 *     doctor links    link RANK NANOSECONDS BYTES_PER_SECOND BY_LIBFABRIC, for each rank and the
 * next */
#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "job/adapter.h"
#include "job/network.h"

enum { MOST_TRIPS = 1000, FIRST_SIZE = 16 << 10, LARGEST_SIZE = 16 << 20 };
#define TIME_PER_FIGURE (100 * MILLISECONDS)

/* The hard one, since the library raises the soft one by itself. */
static int64_t limit_of(int resource) {
    struct rlimit limit;
    getrlimit(resource, &limit);
    return limit.rlim_max == RLIM_INFINITY ? INT64_MAX : (int64_t)limit.rlim_max;
}

static void print_address(const struct card_address *address,
                          const struct network_interface *interfaces, int count) {
    char text[NETWORK_TEXT_SIZE];
    network_address_text(address, text);
    for (int i = 0; i < count; i++)
        if (memcmp(interfaces[i].address.bytes, address->bytes, sizeof address->bytes) == 0) {
            printf("%s %s", interfaces[i].name, text);
            return;
        }
}

static void describe_host(void) {
    struct network_interface *interfaces;
    struct card card = {.address_count = 0};
    int count;
    if (network_list(&interfaces, &count) ||
        network_choose(interfaces, count, setting_text(SETTING_INTERFACES),
                       setting_text(SETTING_EXCLUDE_INTERFACES), &card))
        error_fatal(error_fix(), "%s", error_cause());
    struct adapter adapters[ADAPTERS_MAX];
    int adapter_count = adapters_list("", adapters);
    printf("host\t" MUSTER_VERSION "\t%" PRId64 "\t%" PRId64 "\t%d\t%" PRIu32 "\t",
           limit_of(RLIMIT_MEMLOCK), limit_of(RLIMIT_NOFILE), adapter_count > 0,
           card.addresses[0].megabits);
    if (adapter_count)
        adapters_print(stdout, adapters, adapter_count);
    for (uint32_t i = 0; i < card.address_count; i++) {
        fputs(i || adapter_count ? ", " : "", stdout);
        print_address(&card.addresses[i], interfaces, count);
    }
    putchar('\n');
    free(interfaces);
}

enum { TAG_ECHO, TAG_ENOUGH };

static void echo(int peer, char *data) {
    for (;;) {
        MPI_Status status;
        int size;
        MPI_Recv(data, LARGEST_SIZE, MPI_BYTE, peer, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        if (status.MPI_TAG == TAG_ENOUGH)
            return;
        MPI_Get_count(&status, MPI_BYTE, &size);
        MPI_Send(data, size, MPI_BYTE, peer, TAG_ECHO, MPI_COMM_WORLD);
    }
}

/* Half of a round trip. */
static int64_t trip(int peer, char *data, int size) {
    int64_t start = clock_now();
    MPI_Send(data, size, MPI_BYTE, peer, TAG_ECHO, MPI_COMM_WORLD);
    MPI_Recv(data, size, MPI_BYTE, peer, TAG_ECHO, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return (clock_now() - start) / 2 + 1;
}

/* The best of the trips that fit the time, so that a slow link is not measured for long. */
static int64_t best_trip(int peer, char *data, int size) {
    int64_t best = INT64_MAX, end = clock_now() + TIME_PER_FIGURE;
    for (int trips = 0; trips < MOST_TRIPS && (trips < 2 || clock_now() < end); trips++)
        best = min64(best, trip(peer, data, size));
    return best;
}

static bool uses_libfabric(int peer, char *data) {
    MPI_T_pvar_session session;
    MPI_T_pvar_handle meter;
    unsigned long long messages = 0;
    int index;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &(int){0});
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_get_index("MUSTER_FABRIC_MESSAGES", MPI_T_PVAR_CLASS_COUNTER, &index);
    MPI_T_pvar_handle_alloc(session, index, NULL, &meter, &(int){0});
    MPI_T_pvar_start(session, meter);
    trip(peer, data, 8);
    MPI_T_pvar_read(session, meter, &messages);
    MPI_T_pvar_session_free(&session);
    MPI_T_finalize();
    return messages > 0;
}

static void measure(int rank, int peer, char *data) {
    bool by_libfabric = uses_libfabric(peer, data);
    int64_t latency = best_trip(peer, data, 8);
    int size = FIRST_SIZE;
    while (size < LARGEST_SIZE && trip(peer, data, size) < TIME_PER_FIGURE / 10 + 10 * latency)
        size *= 2;
    int64_t bandwidth = size * SECONDS / best_trip(peer, data, size);
    MPI_Send(NULL, 0, MPI_BYTE, peer, TAG_ENOUGH, MPI_COMM_WORLD);
    printf("link\t%d\t%" PRId64 "\t%" PRId64 "\t%d\n", rank, latency, bandwidth, by_libfabric);
}

/* No rank has two links in one round. Two ranks have one link, and more close a ring. */
static int round_of_link(int rank, int size) {
    if (rank + 1 < size)
        return rank % 2;
    return size > 2 ? 2 : -1;
}

static void try_links(void) {
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int step = 1; step <= size / 2; step++) /* every pair connects */
        MPI_Sendrecv_replace(&(int){0}, 1, MPI_INT, (rank + step) % size, 0,
                             (rank + size - step) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    char *data = memset(memory_allocate(LARGEST_SIZE), 1, LARGEST_SIZE);
    int previous = (rank + size - 1) % size;
    for (int round = 0; round < 3; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (round == round_of_link(rank, size))
            measure(rank, (rank + 1) % size, data);
        else if (round == round_of_link(previous, size))
            echo(previous, data);
    }
    free(data);
}

int main(int argument_count, char **arguments) {
    MPI_Init(NULL, NULL);
    if (argument_count > 1 && strcmp(arguments[1], "links") == 0)
        try_links();
    else
        describe_host();
    return MPI_Finalize();
}
