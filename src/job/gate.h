/* gate.h - a TCP port at which the hosts of a job find each other, and which no stranger can pass
 * or block. The result is a sealed connection.
 *
 *     caller: a pass, in an envelope that only the job's own can make and open  ->
 *                                              <-  a challenge, signed with the pass's key
 *     caller: proof that it has that key  -> */
#pragma once

#include "job/card.h"
#include "job/seal.h"

enum { GATE_NOTE_SIZE = 320, GATE_ENVELOPE_SIZE = 1024 };

struct gate_pass {
    uint8_t key[SEAL_KEY_SIZE];
    char note[GATE_NOTE_SIZE]; /* who is calling, as text */
};

struct gate_envelope {
    bool (*close)(const struct gate_pass *pass, char envelope[GATE_ENVELOPE_SIZE]);
    bool (*open)(const char envelope[GATE_ENVELOPE_SIZE], struct gate_pass *pass);
};

struct gate_link {
    int fd;
    struct seal seal;
};

/* Takes over a nonblocking listening socket. NULL on failure, with errno set. */
struct gate *gate_open(int listener, const struct gate_envelope *envelope);
void gate_close(struct gate *gate);

/* Readable when gate_admit has work. */
int gate_fd(const struct gate *gate);

/* Never blocks. True when one more caller has proven itself. */
bool gate_admit(struct gate *gate, struct gate_link *link, char note[GATE_NOTE_SIZE]);

/* Tries each of the card's addresses once. An attempt may take longer the longer we have been
 * trying, which is since start. On failure errno says why. */
bool gate_call(const struct card *card, int port, const struct gate_envelope *envelope,
               const char *note, int64_t start, struct gate_link *link);
