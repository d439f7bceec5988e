/* pmi_client.h - a client of PMI-1 and PMI-2 over PMI_FD or PMI_PORT. The MPI library, libpmi and
 * libpmi2 are all built on it. One thread uses a client at a time. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "job/pmi_wire.h"

struct pmi_client {
    int fd, version;
    int rank, size;
    int program; /* -1 when the launcher does not say */
    int key_limit, value_limit;
    char job[PMI_WIRE_NAME_LIMIT];
    int64_t patience; /* nanoseconds for each answer; 0 for no limit */
    bool timed_out;   /* the last call did */
    struct pmi_message reply;
    char *received;
    size_t received_size;
};

bool pmi_is_offered(void);

/* Opens a client that is all zeros but for its patience. With version 0 it tries PMI-2, and then
 * PMI-1 if that is refused, or disagrees with the launcher's variables about our rank or size. */
enum error pmi_open(struct pmi_client *client, int version);
enum error pmi_close(struct pmi_client *client);

/* Sends any command and reads the answer into client->reply. Fails if its code is not 0. */
enum error pmi_call(struct pmi_client *client, const char *command, const char *const *fields);

enum error pmi_put(struct pmi_client *client, const char *key, const char *value);
enum error pmi_fence(struct pmi_client *client);

/* *value is NULL when there is none, and otherwise lasts until the next call. A NULL job is ours.
 */
enum error pmi_get(struct pmi_client *client, const char *job, const char *key, const char **value);
enum error pmi_get_attribute(struct pmi_client *client, const char *key, const char **value);

/* 0 when the launcher does not say. */
int pmi_universe_size(struct pmi_client *client);

/* Asks the launcher to end the job, and waits for no answer. */
void pmi_abort(struct pmi_client *client, int status, const char *reason);
