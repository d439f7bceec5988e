/* Ping-pongs through the other ways to send and receive. */
#include <stdlib.h>

#include "pairs.h"

enum { PARTITIONS = 8 };

/* The arguments that most sends and receives begin with. */
#define OUTGOING(trial)                                                                            \
    (trial)->out, (int)(trial)->size, MPI_BYTE, partner(trial), DATA_TAG, MPI_COMM_WORLD
#define INCOMING(trial)                                                                            \
    (trial)->in, (int)(trial)->size, MPI_BYTE, partner(trial), DATA_TAG, MPI_COMM_WORLD

static MPI_Request sending, receiving;

static void send_synchronous(const struct trial *trial) {
    MPI_Ssend(OUTGOING(trial));
}

static void send_buffered(const struct trial *trial) {
    MPI_Bsend(OUTGOING(trial));
}

static void receive_any(const struct trial *trial) {
    MPI_Recv(trial->in, (int)trial->size, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
}

static int length_of(const MPI_Status *status) {
    int length = 0;
    MPI_Get_count(status, MPI_BYTE, &length);
    return length;
}

static void receive_found(const struct trial *trial, const MPI_Status *status) {
    MPI_Recv(trial->in, length_of(status), MPI_BYTE, status->MPI_SOURCE, status->MPI_TAG,
             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void receive_probed(const struct trial *trial) {
    MPI_Status status;
    MPI_Probe(trial->partner, DATA_TAG, MPI_COMM_WORLD, &status);
    receive_found(trial, &status);
}

static void receive_polled(const struct trial *trial) {
    MPI_Status status;
    for (int found = 0; !found;)
        MPI_Iprobe(MPI_ANY_SOURCE, DATA_TAG, MPI_COMM_WORLD, &found, &status);
    receive_found(trial, &status);
}

static void receive_matched(const struct trial *trial) {
    MPI_Message message;
    MPI_Status status;
    MPI_Mprobe(trial->partner, DATA_TAG, MPI_COMM_WORLD, &message, &status);
    MPI_Mrecv(trial->in, length_of(&status), MPI_BYTE, &message, MPI_STATUS_IGNORE);
}

static void receive_tested(const struct trial *trial) {
    MPI_Irecv(INCOMING(trial), &receiving);
    for (int done = 0; !done;)
        MPI_Test(&receiving, &done, MPI_STATUS_IGNORE);
}

static void complete(MPI_Request *request) {
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

/* The answer's receive is posted before each send, which makes the partner's next send a ready one.
 */
static void send_ready(const struct trial *trial) {
    MPI_Irecv(INCOMING(trial), &receiving);
    MPI_Rsend(OUTGOING(trial));
}

static void receive_posted(const struct trial *trial) {
    (void)trial;
    complete(&receiving);
}

static void send_persistent(const struct trial *trial) {
    (void)trial;
    MPI_Start(&sending);
    complete(&sending);
}

static void receive_persistent(const struct trial *trial) {
    MPI_Start(&receiving);
    receive_posted(trial);
}

static void attach_buffer(struct trial *trial) {
    /* A library may not yet have noticed that the last message has left. */
    int size = 4 * ((int)trial->size + MPI_BSEND_OVERHEAD) + (1 << 16);
    MPI_Buffer_attach(calloc(1, size), size);
}

static void detach_buffer(const struct trial *trial) {
    (void)trial;
    void *buffer = NULL;
    int size = 0;
    MPI_Buffer_detach((void *)&buffer, &size);
    free(buffer);
}

static void post_first(struct trial *trial) {
    if (!trial->leads)
        MPI_Irecv(INCOMING(trial), &receiving);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void satisfy_last(const struct trial *trial) {
    if (trial->leads)
        send_plain(trial);
    else
        complete(&receiving);
}

static void make_persistent(struct trial *trial) {
    MPI_Send_init(OUTGOING(trial), &sending);
    MPI_Recv_init(INCOMING(trial), &receiving);
}

static void free_requests(const struct trial *trial) {
    if (sending == MPI_REQUEST_NULL)
        return;
    (void)trial;
    MPI_Request_free(&sending);
    MPI_Request_free(&receiving);
}

static void make_partitioned(struct trial *trial) {
#if HAS_MPI_4
    MPI_Count each = (MPI_Count)trial->size / PARTITIONS;
    trial->size = each * PARTITIONS;
    if (trial->partner < 0)
        return;
    MPI_Psend_init(trial->out, PARTITIONS, each, MPI_BYTE, trial->partner, DATA_TAG, MPI_COMM_WORLD,
                   MPI_INFO_NULL, &sending);
    MPI_Precv_init(trial->in, PARTITIONS, each, MPI_BYTE, trial->partner, DATA_TAG, MPI_COMM_WORLD,
                   MPI_INFO_NULL, &receiving);
#else
    trial->operations = 0;
#endif
}

static void send_partitioned(const struct trial *trial) {
    (void)trial;
    MPI_Start(&sending);
#if HAS_MPI_4
    for (int i = 0; i < PARTITIONS; i++)
        MPI_Pready(i, sending);
#endif
    complete(&sending);
}

static const struct mode {
    const char *option;
    void (*send)(const struct trial *trial), (*receive)(const struct trial *trial);
    void (*begin)(struct trial *trial), (*end)(const struct trial *trial);
} modes[] =
    {
        {"synchronous", send_synchronous, receive_plain, NULL, NULL},
        {"buffered", send_buffered, receive_plain, attach_buffer, detach_buffer},
        {"ready", send_ready, receive_posted, post_first, satisfy_last},
        {"wildcards", send_plain, receive_any, NULL, NULL},
        {"probe", send_plain, receive_probed, NULL, NULL},
        {"iprobe", send_plain, receive_polled, NULL, NULL},
        {"mprobe", send_plain, receive_matched, NULL, NULL},
        {"test", send_plain, receive_tested, NULL, NULL},
        {"persistent", send_persistent, receive_persistent, make_persistent, free_requests},
        {"partitioned", send_partitioned, receive_persistent, make_partitioned, free_requests},
        {0},
},
  *mode;

static void prepare(struct trial *trial) {
    for (mode = modes; mode->option && !trial_has(trial, mode->option);)
        mode++;
    if (!mode->option)
        fail("no such mode");
    prepare_ping_pong(trial);
    sending = receiving = MPI_REQUEST_NULL;
    if (mode->begin)
        mode->begin(trial);
}

static void ping_pong(const struct trial *trial, long step) {
    ping_pong_with(trial, step, mode->send, mode->receive);
}

static void finish(const struct trial *trial, long last_step) {
    (void)last_step;
    if (mode->end)
        mode->end(trial);
}

const struct kernel mode_kernels[] = {{"mode", prepare, ping_pong, finish}, {0}};
