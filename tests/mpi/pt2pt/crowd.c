/* In each round some ranks send to many at once, at random and past the receivers' budget: short
 * and long messages, synchronous ones, and ones that are cut short. Some receives are posted early
 * and some late. Between rounds, rings fall idle for long enough to be no longer watched.
 * Ranks: 3 67 12 */
#include "message.h"

enum { ROUNDS = 6, MESSAGES = 400, IDLE_PROBES = 9000 };

struct message {
    int from, to, size, room, is_synchronous, is_expected;
    struct transfer send, receive;
};

static struct message draw(uint64_t *state, int round) {
    struct message message = {0};
    int few = random_below(state, 2) + round, any = random_below(state, world_size);
    message.from = round % 2 ? any : few % world_size;
    message.to = round % 2 ? few % world_size : any;
    message.size =
        random_below(state, typical_sizes[random_below(state, COUNT_OF(typical_sizes))] + 1);
    message.room = random_below(state, 5) ? message.size : random_below(state, message.size + 1);
    message.is_synchronous = random_below(state, 4) == 0;
    message.is_expected = random_below(state, 3) == 0;
    return message;
}

static void post_receives(struct message *messages, int is_expected) {
    for (int tag = MESSAGES - 1; tag >= 0; tag--)
        if (messages[tag].to == world_rank && messages[tag].is_expected == is_expected)
            messages[tag].receive = start_receive(messages[tag].room, messages[tag].from, tag);
}

static void send_message(struct message *message, int tag) {
    message->send = (struct transfer){payload_of(message->size, tag), MPI_REQUEST_NULL, tag};
    (message->is_synchronous ? MPI_Issend : MPI_Isend)(message->send.payload.bytes, message->size,
                                                       MPI_BYTE, message->to, tag, MPI_COMM_WORLD,
                                                       &message->send.request);
}

static void finish_receive(struct message *message, int tag) {
    CHECK_ERROR(MPI_Wait(&message->receive.request, MPI_STATUS_IGNORE),
                message->room < message->size ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    CHECK_PAYLOAD(message->receive.payload, message->room, tag);
    payload_free(message->receive.payload);
}

static void play_round(uint64_t *state, int round) {
    static struct message messages[MESSAGES];
    for (int tag = 0; tag < MESSAGES; tag++)
        messages[tag] = draw(state, round);
    post_receives(messages, 1);
    for (int tag = 0; tag < MESSAGES; tag++)
        if (messages[tag].from == world_rank)
            send_message(&messages[tag], tag);
    if (round % 3)
        MPI_Barrier(MPI_COMM_WORLD);
    post_receives(messages, 0);
    for (int tag = 0; tag < MESSAGES; tag++) {
        check_case("round %d, message %d", round, tag);
        if (messages[tag].from == world_rank)
            finish(messages[tag].send);
        if (messages[tag].to == world_rank)
            finish_receive(&messages[tag], tag);
    }
}

int main(void) {
    setenv("MUSTER_UNEXPECTED_LIMIT", "300K", 1);
    check_start();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    uint64_t state = 1;
    for (int round = 0; round < ROUNDS; round++) {
        play_round(&state, round);
        for (int i = 0, found; world_rank == round % world_size && i < IDLE_PROBES; i++) {
            MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
            CHECK(!found);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return check_finish();
}
