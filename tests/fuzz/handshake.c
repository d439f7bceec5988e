/* What a stranger can send to a port: the ranks' handshake, the gate of the agents, and sealed
 * records. The first byte chooses. Nothing but what the key's holder wrote may be accepted. */
#include "job/handshake.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fuzz.h"
#include "job/gate.h"

static const struct job_plan plan = {.id = 1, .secret = "the job's own", .size = 2};
static struct handshake genuine;
static int caller;

int __wrap_accept4(int listener, struct sockaddr *address, socklen_t *length, int flags);
ssize_t __wrap_getrandom(void *bytes, size_t size, unsigned flags);

int __wrap_accept4(int listener, struct sockaddr *address, socklen_t *length, int flags) {
    (void)address, (void)length, (void)flags;
    eventfd_read(listener, &(eventfd_t){0});
    return caller;
}

/* So that the seeds are the same in each run. */
ssize_t __wrap_getrandom(void *bytes, size_t size, unsigned flags) {
    (void)flags;
    memset(bytes, 1, size);
    return (ssize_t)size;
}

static bool read_handshake(const char *bytes, size_t size) {
    struct handshake said = {0};
    memcpy(&said, bytes, size < sizeof said ? size : sizeof said);
    bool is_proven = handshake_check_hello(&said, &plan, 1) &&
                     handshake_check_answer(&said, &plan) && handshake_check_proof(&said, &plan);
    size_t length = offsetof(struct handshake, proof) + sizeof said.proof;
    FUZZ_CHECK(is_proven == (memcmp((char *)&said, (char *)&genuine, length) == 0));
    return is_proven;
}

/* Even with a pass, a caller cannot answer a challenge that it has not read. */
static bool open_any_envelope(const char envelope[GATE_ENVELOPE_SIZE], struct gate_pass *pass) {
    memcpy(pass, envelope, sizeof *pass);
    return *envelope != '\0';
}

static bool call_at_gate(const char *bytes, size_t size) {
    static const struct gate_envelope envelope = {NULL, open_any_envelope};
    struct gate *gate = gate_open(eventfd(1, EFD_NONBLOCK), &envelope);
    caller = fuzz_socket(bytes, size);
    while (poll(&(struct pollfd){gate_fd(gate), POLLIN, 0}, 1, 0) > 0)
        FUZZ_CHECK(!gate_admit(gate, &(struct gate_link){0}, (char[GATE_NOTE_SIZE]){0}));
    gate_close(gate);
    return false;
}

static bool read_record(const char *bytes, size_t size) {
    uint32_t announced = 0;
    memcpy(&announced, bytes, size < SEAL_HEAD ? size : SEAL_HEAD);
    if (announced > UINT16_MAX && announced <= SEAL_LIMIT) /* a sanitizer takes seconds for these */
        return false;
    int fd = fuzz_socket(bytes, size);
    char *content = seal_receive(&(struct seal){.key = "key"}, fd, &size, 0);
    bool is_opened = content;
    FUZZ_CHECK(!content || (size == 4 && strcmp(content, "text") == 0));
    free(content);
    close(fd);
    return is_opened;
}

bool fuzz_read(char *bytes, size_t size) {
    return size && (*bytes == 'H'   ? read_handshake
                    : *bytes == 'G' ? call_at_gate
                                    : read_record)(bytes + 1, size - 1);
}

void fuzz_start(void) {
    static const char call[1 + GATE_ENVELOPE_SIZE + 32] = "Ga pass";
    uint8_t record[1 + 4 + SEAL_OVERHEAD] = "S";
    handshake_make_hello(&genuine, &plan, 0, 1, false);
    handshake_make_answer(&genuine, &plan, HANDSHAKE_WELCOME);
    handshake_make_proof(&genuine, &plan);
    fuzz_add("H", 1);
    fuzz_add(&genuine, sizeof genuine);
    fuzz_seed_added(ACCEPTED_INPUT);
    fuzz_seed(REFUSED_INPUT, call, sizeof call);
    seal_wrap(&(struct seal){.key = "key", .is_caller = true}, "text", 4, record + 1);
    fuzz_seed(ACCEPTED_INPUT, record, sizeof record);
}
