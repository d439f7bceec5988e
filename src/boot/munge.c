#include "boot/munge.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "boot/library.h"

enum { OPTION_ONLY_FOR_USER = 9 };

static struct {
    void *(*create_context)(void);
    int (*set_option)(void *context, int option, ...);
    int (*encode)(char **credential, void *context, const void *payload, int size);
    int (*decode)(const char *credential, void *context, void **payload, int *size, uid_t *user,
                  gid_t *group);
    const char *(*describe)(int status);
} munge;

static const char *const functions[] = {"munge_ctx_create", "munge_ctx_set",  "munge_encode",
                                        "munge_decode",     "munge_strerror", NULL};

struct payload {
    uint64_t job;
    struct gate_pass pass;
};

static void *only_for_us;
static uint64_t own_job;
static int last_status;

static bool close_envelope(const struct gate_pass *pass, char envelope[GATE_ENVELOPE_SIZE]) {
    struct payload payload = {own_job, *pass};
    char *credential = NULL;
    last_status = munge.encode(&credential, only_for_us, &payload, sizeof payload);
    bool fits = !last_status && strlen(credential) < GATE_ENVELOPE_SIZE;
    if (fits)
        memcpy(envelope, credential, strlen(credential) + 1);
    free(credential);
    errno = ENOKEY;
    return fits;
}

static bool open_envelope(const char envelope[GATE_ENVELOPE_SIZE], struct gate_pass *pass) {
    void *content = NULL;
    int size = 0;
    uid_t user = 0;
    bool is_ours = !envelope[GATE_ENVELOPE_SIZE - 1] &&
                   munge.decode(envelope, NULL, &content, &size, &user, NULL) == 0 &&
                   user == geteuid() && size == sizeof(struct payload) &&
                   ((struct payload *)content)->job == own_job;
    if (is_ours)
        *pass = ((struct payload *)content)->pass;
    free(content);
    return is_ours;
}

const struct gate_envelope munge_envelope = {close_envelope, open_envelope};

enum error munge_start(uint64_t job) {
    own_job = job;
    if (only_for_us)
        return ERROR_NONE;
    enum error error = library_load("libmunge.so.2", functions, &munge);
    if (error)
        return error;
    only_for_us = munge.create_context();
    if (only_for_us && munge.set_option(only_for_us, OPTION_ONLY_FOR_USER, geteuid()) == 0 &&
        close_envelope(&(struct gate_pass){.note = ""}, (char[GATE_ENVELOPE_SIZE]){0}))
        return ERROR_NONE;
    return error_set(ERROR_OTHER, NULL, "its daemon gave no credential: %s",
                     munge.describe(last_status));
}
