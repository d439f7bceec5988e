#include "boot/pmi_client.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/variable.h"
#include "job/socket.h"

enum {
    READ_SIZE = 2048,
    PROBE_SHARE = 5, /* of the patience, for a version that the server may ignore */
};

bool pmi_is_offered(void) {
    return getenv("PMI_FD") || getenv("PMI_PORT");
}

static int64_t deadline_of(const struct pmi_client *client) {
    return client->patience ? clock_now() + client->patience : SOCKET_NO_DEADLINE;
}

static enum error broken(struct pmi_client *client, const char *command) {
    client->timed_out = errno == ETIMEDOUT;
    return error_set(ERROR_OTHER, NULL, "the server %s \"%s\"",
                     client->timed_out ? "did not answer"
                     : errno == EPROTO ? "sent nonsense after"
                                       : "hung up at",
                     command);
}

static enum error receive(struct pmi_client *client, const char *command) {
    int64_t deadline = deadline_of(client);
    for (;;) {
        size_t size = client->received_size;
        ssize_t taken = pmi_wire_read(client->version, client->received, size, &client->reply);
        if (taken > 0) {
            client->received_size -= (size_t)taken;
            memmove(client->received, client->received + taken, client->received_size);
            return ERROR_NONE;
        }
        client->received = memory_resize(client->received, size + READ_SIZE, 1);
        errno = EPROTO;
        ssize_t got = taken < 0 ? -1
                                : socket_receive_some(client->fd, client->received + size,
                                                      READ_SIZE, deadline);
        if (got < 0)
            return broken(client, command);
        client->received_size += (size_t)got;
    }
}

static enum error tell(struct pmi_client *client, const char *command, const char *const *fields) {
    char *text = pmi_wire_write(client->version, command, fields);
    bool sent = socket_send(client->fd, text, strlen(text), deadline_of(client));
    free(text);
    return sent ? ERROR_NONE : broken(client, command);
}

static enum error ask(struct pmi_client *client, const char *command, const char *const *fields) {
    client->timed_out = false;
    enum error error = tell(client, command, fields);
    return error ? error : receive(client, command);
}

static bool was_refused(const struct pmi_client *client) {
    return pmi_wire_number(&client->reply, "rc", 0) != 0 ||
           !pmi_wire_text(&client->reply, "cmd", NULL);
}

enum error pmi_call(struct pmi_client *client, const char *command, const char *const *fields) {
    enum error error = ask(client, command, fields);
    if (error || !was_refused(client))
        return error;
    return error_set(ERROR_OTHER, NULL, "the server refused \"%s\"", command);
}

/* A server that is reached by its port tells us who we are in three further lines. */
static enum error call_port(struct pmi_client *client, const char *address) {
    char *host = memory_copy_text(address);
    char *colon = strrchr(host, ':');
    errno = EINVAL;
    if (colon) {
        *colon = '\0';
        client->fd =
            socket_connect_by_name(host, (int)strtol(colon + 1, NULL, 10), deadline_of(client));
    }
    free(host);
    if (client->fd < 0)
        return error_set(ERROR_OTHER, NULL, "PMI_PORT=%s cannot be reached: %m", address);
    const char *id = getenv("PMI_ID");
    enum error error = id ? pmi_call(client, "initack", PMI_FIELDS("pmiid", id)) : ERROR_NONE;
    for (int line = 0; id && !error && line < 3; line++) {
        error = receive(client, "initack");
        client->rank = pmi_wire_number(&client->reply, "rank", client->rank);
        client->size = pmi_wire_number(&client->reply, "size", client->size);
    }
    return error;
}

static enum error connect_to_server(struct pmi_client *client) {
    const char *address = getenv("PMI_PORT");
    struct stat file;
    client->version = 1;
    client->received_size = 0;
    client->rank = variable_number("PMI_RANK", -1);
    client->size = variable_number("PMI_SIZE", -1);
    client->fd = variable_number("PMI_FD", -1);
    if (client->fd < 0 && address)
        return call_port(client, address);
    if (fstat(client->fd, &file) == 0 && S_ISSOCK(file.st_mode)) {
        fcntl(client->fd, F_SETFD, FD_CLOEXEC);
        return ERROR_NONE;
    }
    client->fd = -1;
    return error_set(ERROR_OTHER, NULL, "PMI_FD names no open socket");
}

static void take_job_name(struct pmi_client *client, const char *field) {
    snprintf(client->job, sizeof client->job, "%s", pmi_wire_text(&client->reply, field, ""));
}

static enum error greet(struct pmi_client *client, int version) {
    enum error error = pmi_call(
        client, "init",
        PMI_FIELDS("pmi_version", PMI_NUMBER(version), "pmi_subversion", version == 1 ? "1" : "0"));
    if (!error && pmi_wire_number(&client->reply, "pmi_version", 1) != version)
        return error_set(ERROR_OTHER, NULL, "the server speaks another version");
    client->version = error ? 1 : version;
    return error;
}

static enum error start_first_version(struct pmi_client *client) {
    enum error error = greet(client, 1);
    if (!error)
        error = pmi_call(client, "get_maxes", NULL);
    client->key_limit = pmi_wire_number(&client->reply, "keylen_max", PMI_WIRE_KEY_LIMIT);
    client->value_limit = pmi_wire_number(&client->reply, "vallen_max", PMI_WIRE_VALUE_LIMIT);
    if (!error)
        error = ask(client, "get_appnum", NULL);
    client->program = pmi_wire_number(&client->reply, "appnum", -1);
    if (!error)
        error = pmi_call(client, "get_my_kvsname", NULL);
    take_job_name(client, "kvsname");
    if (!error && (client->rank < 0 || client->rank >= client->size))
        return error_set(ERROR_OTHER, NULL, "PMI_RANK and PMI_SIZE name no rank of a job");
    return error;
}

static enum error start_second_version(struct pmi_client *client) {
    const char *job = getenv("PMI_JOBID");
    enum error error = greet(client, 2);
    if (!error)
        error = pmi_call(client, "fullinit",
                         PMI_FIELDS("pmirank", PMI_NUMBER(client->rank), "threaded", "FALSE",
                                    job ? "pmijobid" : NULL, job));
    if (error)
        return error;
    int rank = pmi_wire_number(&client->reply, "rank", -1);
    int size = pmi_wire_number(&client->reply, "size", -1);
    if (rank < 0 || rank >= size || (client->rank >= 0 && rank != client->rank) ||
        (client->size >= 0 && size != client->size))
        return error_set(ERROR_OTHER, NULL, "the server takes rank %d of %d for rank %d of %d",
                         client->rank, client->size, rank, size);
    client->rank = rank;
    client->size = size;
    client->program = pmi_wire_number(&client->reply, "appnum", -1);
    client->key_limit = PMI_WIRE_KEY_LIMIT;
    client->value_limit = PMI_WIRE_VALUE_LIMIT;
    error = pmi_call(client, "job-getid", NULL);
    take_job_name(client, "jobid");
    return error;
}

static enum error start(struct pmi_client *client, int version) {
    enum error error = connect_to_server(client);
    if (!error)
        error = version == 1 ? start_first_version(client) : start_second_version(client);
    if (error && client->fd >= 0 && !getenv("PMI_FD"))
        close(client->fd);
    return error ? error_set(error, NULL, "PMI-%d (%s)", version, error_cause()) : error;
}

enum error pmi_open(struct pmi_client *client, int version) {
    if (!version && getenv("HYDRA_BSTRAP_PROXY_ID")) /* Intel MPI's launcher accepts 2, then dies */
        version = 1;
    if (version)
        return start(client, version);
    int64_t patience = client->patience;
    client->patience /= PROBE_SHARE;
    enum error error = start(client, 2);
    client->patience = patience;
    if (error) {
        char *first_cause = memory_copy_text(error_cause());
        error = start(client, 1);
        if (error)
            error_set(error, NULL, "%s, %s", first_cause, error_cause());
        free(first_cause);
    }
    return error;
}

enum error pmi_close(struct pmi_client *client) {
    enum error error = pmi_call(client, "finalize", NULL);
    close(client->fd);
    free(client->reply.text);
    free(client->received);
    *client = (struct pmi_client){.fd = -1};
    return error;
}

enum error pmi_put(struct pmi_client *client, const char *key, const char *value) {
    if (client->version == 2)
        return pmi_call(client, "kvs-put", PMI_FIELDS("key", key, "value", value));
    return pmi_call(client, "put", PMI_FIELDS("kvsname", client->job, "key", key, "value", value));
}

enum error pmi_fence(struct pmi_client *client) {
    return pmi_call(client, client->version == 2 ? "kvs-fence" : "barrier_in", NULL);
}

static enum error look_up(struct pmi_client *client, const char *command, const char *const *fields,
                          const char **value) {
    enum error error = ask(client, command, fields);
    bool found = !error && !was_refused(client) &&
                 strcasecmp(pmi_wire_text(&client->reply, "found", ""), "FALSE") != 0;
    *value = found ? pmi_wire_text(&client->reply, "value", NULL) : NULL;
    return error;
}

enum error pmi_get(struct pmi_client *client, const char *job, const char *key,
                   const char **value) {
    job = job ? job : client->job;
    if (client->version == 1)
        return look_up(client, "get", PMI_FIELDS("kvsname", job, "key", key), value);
    return look_up(client, "kvs-get", PMI_FIELDS("jobid", job, "srcid", "-1", "key", key), value);
}

enum error pmi_get_attribute(struct pmi_client *client, const char *key, const char **value) {
    if (client->version == 1)
        return pmi_get(client, NULL, key, value);
    return look_up(client, "info-getjobattr", PMI_FIELDS("key", key), value);
}

int pmi_universe_size(struct pmi_client *client) {
    const char *value = NULL;
    if (client->version == 2)
        pmi_get_attribute(client, "universeSize", &value);
    else if (!pmi_call(client, "get_universe_size", NULL))
        value = pmi_wire_text(&client->reply, "size", NULL);
    long size = value ? strtol(value, NULL, 10) : 0;
    return size > 0 && size <= INT32_MAX ? (int)size : 0;
}

void pmi_abort(struct pmi_client *client, int status, const char *reason) {
    const char *code = PMI_NUMBER(status);
    if (client->version == 1)
        tell(client, "abort", PMI_FIELDS("exitcode", code));
    else
        tell(client, "abort", PMI_FIELDS("isworld", "TRUE", "exitcode", code, "msg", reason));
}
