#include "launch/callers.h"

#include <sodium.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/memory.h"
#include "job/network.h"
#include "job/plan.h"
#include "job/posting.h"
#include "launch/spawn.h"

enum { NONCE_SIZE = crypto_secretbox_NONCEBYTES, TAG_SIZE = crypto_secretbox_MACBYTES };
enum { OWN_FILES = 16 };

static struct job_plan keys; /* only its secret is used, which is not the job's */

static bool close_envelope(const struct gate_pass *pass, char envelope[GATE_ENVELOPE_SIZE]) {
    uint8_t *nonce = (uint8_t *)envelope;
    return getentropy(nonce, NONCE_SIZE) == 0 &&
           crypto_secretbox_easy(nonce + NONCE_SIZE, (const uint8_t *)pass, sizeof *pass, nonce,
                                 keys.secret) == 0;
}

static bool open_envelope(const char envelope[GATE_ENVELOPE_SIZE], struct gate_pass *pass) {
    const uint8_t *nonce = (const uint8_t *)envelope;
    return crypto_secretbox_open_easy((uint8_t *)pass, nonce + NONCE_SIZE, TAG_SIZE + sizeof *pass,
                                      nonce, keys.secret) == 0;
}

static const struct gate_envelope envelope = {close_envelope, open_envelope};

/* Otherwise the last agents would call in vain, and seem to be behind a firewall. */
static enum error make_room(int count) {
    struct rlimit files;
    spawn_raise_file_limit();
    getrlimit(RLIMIT_NOFILE, &files);
    if (files.rlim_cur >= (rlim_t)count + OWN_FILES)
        return ERROR_NONE;
    return error_set(ERROR_OTHER, "raise the hard limit on open files (`ulimit -Hn`)",
                     "mpiexec needs a connection to each of %d hosts, but may open only %llu files",
                     count, (unsigned long long)files.rlim_cur);
}

enum error callers_open(int count, struct gate **gate, char **contact) {
    struct card *card = memory_zeroed(card_size(1), 1);
    int listener = -1;
    enum error error = make_room(count);
    if (!error)
        error = plan_start(&keys, 1);
    if (!error)
        error = network_open(1, false, card, &listener);
    if (!error && !(*gate = gate_open(listener, &envelope)))
        error = error_set(ERROR_OTHER, NULL, "the port for agents cannot be watched: %m");
    if (!error)
        *contact = posting_write(card, 1, &keys);
    free(card);
    return error;
}

enum error callers_call(const char *contact, const char *note, int64_t start,
                        struct gate_link *link) {
    struct card *card = memory_zeroed(card_size(1), 1);
    enum error error = ERROR_NONE;
    if (!posting_read(contact, card, 1, &keys))
        error = error_set(ERROR_ARG, NULL, "the address of mpiexec cannot be read");
    else if (!gate_call(card, card->ports[0], &envelope, note, start, link))
        error =
            error_set(ERROR_OTHER, CALLERS_FIX_FIREWALL,
                      "mpiexec on %s cannot be reached at port %d: %m", card->name, card->ports[0]);
    free(card);
    return error;
}
