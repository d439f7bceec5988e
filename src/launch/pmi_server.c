#include "launch/pmi_server.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "job/network.h"
#include "job/pmi_wire.h"
#include "job/roster.h"
#include "job/socket.h"
#include "launch/agent.h"
#include "launch/loop.h"
#include "launch/pmi_store.h"

#define NETINFO "PMI_netinfo_of_task"
enum { READ_SIZE = 4096, LONGEST_REQUEST = 64 << 10 };

struct client {
    int fd, rank, program, version;
    struct event *readable; /* NULL once it is closed */
    struct evbuffer *input;
    struct pmi_message request; /* it stays here until it is answered */
    const struct command_row *pending;
    bool is_in_fence, is_in_spawn, is_last_spawn;
    int spawn_count;
    struct keeper_history history;
};

struct command_row {
    const char *name, *first_answer; /* PMI-2 names each answer after its command */
    void (*serve)(struct client *client);
};

static struct {
    struct client *clients;
    int client_count, fence_count;
    struct keeper_events events;
    char job[32];
} server;

static int local_of(const struct client *client) {
    return (int)(client - server.clients);
}

static const char *field(const struct client *client, const char *key) {
    return pmi_wire_text(&client->request, key, "");
}

static void hang_up(struct client *client) {
    if (client->readable)
        close(client->fd);
    loop_forget(&client->readable);
}

/* A client waits for each answer, so its socket always has room. */
static void answer_with(struct client *client, const char *code, const char *const *fields) {
    const char *all[2 * PMI_WIRE_FIELDS] = {"rc", code};
    int count = 2;
    if (*field(client, "thrid")) {
        all[count++] = "thrid";
        all[count++] = field(client, "thrid");
    }
    while (fields && *fields)
        all[count++] = *fields++;
    char name[PMI_WIRE_KEY_LIMIT];
    if (client->version == 1 && client->pending && client->pending->first_answer)
        snprintf(name, sizeof name, "%s", client->pending->first_answer);
    else
        snprintf(name, sizeof name, "%.40s-response", field(client, "cmd"));
    char *text = pmi_wire_write(client->version, name, all);
    client->pending = NULL;
    if (client->readable && !socket_send(client->fd, text, strlen(text), 0))
        shutdown(client->fd, SHUT_WR);
    free(text);
}

static void answer(struct client *client, const char *const *fields) {
    answer_with(client, "0", fields);
}

static void refuse(struct client *client) {
    answer_with(client, "-1", PMI_FIELDS(client->version == 1 ? "msg" : "errmsg", "not_available"));
}

static void answer_value(struct client *client, const char *value) {
    if (client->version == 2)
        answer(client,
               PMI_FIELDS("found", value ? "TRUE" : "FALSE", value ? "value" : NULL, value));
    else if (value)
        answer(client, PMI_FIELDS("msg", "success", "value", value));
    else
        answer_with(client, "-1", PMI_FIELDS("msg", "key_not_found", "value", "unknown"));
}

static void serve_init(struct client *client) {
    bool is_second = pmi_wire_number(&client->request, "pmi_version", 1) == 2;
    answer(client, PMI_FIELDS("pmi_version", is_second ? "2" : "1", "pmi_subversion",
                              is_second ? "0" : "1"));
    client->version = 1 + is_second;
    if (client->history.unfinished)
        return;
    client->history.unfinished = true;
    server.events.claimed(local_of(client), client->history.claims++);
}

static void serve_full_init(struct client *client) {
    answer(client,
           PMI_FIELDS("pmi-version", "2", "pmi-subversion", "0", "rank", PMI_NUMBER(client->rank),
                      "size", PMI_NUMBER(agent.job.plan.size), "appnum",
                      PMI_NUMBER(client->program), "debugged", "FALSE", "pmiverbose", "FALSE"));
}

/* The next program of a script may start afresh. */
static void serve_finalize(struct client *client) {
    answer(client, NULL);
    client->version = 1;
    client->history.unfinished = false;
}

static void serve_limits(struct client *client) {
    answer(client, PMI_FIELDS("kvsname_max", PMI_NUMBER(PMI_WIRE_NAME_LIMIT), "keylen_max",
                              PMI_NUMBER(PMI_WIRE_KEY_LIMIT), "vallen_max",
                              PMI_NUMBER(PMI_WIRE_VALUE_LIMIT)));
}

static void serve_program(struct client *client) {
    answer(client, PMI_FIELDS("appnum", PMI_NUMBER(client->program)));
}

static void serve_job_name(struct client *client) {
    answer(client, PMI_FIELDS(client->version == 1 ? "kvsname" : "jobid", server.job));
}

static void serve_universe(struct client *client) {
    answer(client, PMI_FIELDS("size", PMI_NUMBER(agent.job.plan.universe_size)));
}

static void serve_put(struct client *client) {
    pmi_store_put(PMI_OF_JOB, field(client, "key"), field(client, "value"));
    answer(client, NULL);
}

static void serve_get(struct client *client) {
    const char *key = field(client, "key");
    const char *value = pmi_store_get(PMI_OF_JOB, key);
    if (!value && strcmp(key, PMI_MAPPING_KEY) == 0)
        value = pmi_store_get(PMI_OF_HOST, key);
    answer_value(client, value);
}

static const char *netinfo_key(int host, char key[PMI_WIRE_KEY_LIMIT]) {
    snprintf(key, PMI_WIRE_KEY_LIMIT, "PMI_netinfo_of_host_%d", host);
    return key;
}

/* NETINFO is the caller's host. With _RANK it is that rank's, which is known after a fence. */
static const char *netinfo_of(const char *suffix) {
    const struct job_run *runs = agent.job.runs;
    int host = *suffix ? -1 : agent.host, rank = -1;
    if (*suffix == '_')
        word_to_number(suffix + 1, &rank);
    for (const struct job_run *run = runs; run < runs + agent.job.plan.run_count; run++)
        if (rank >= run->first_rank && rank - run->first_rank < run->count)
            host = run->host;
    return pmi_store_get(PMI_OF_JOB, netinfo_key(host, (char[PMI_WIRE_KEY_LIMIT]){0}));
}

static void serve_job_attribute(struct client *client) {
    const char *key = field(client, "key");
    if (strcmp(key, "universeSize") == 0)
        answer_value(client, PMI_NUMBER(agent.job.plan.universe_size));
    else if (strncmp(key, NETINFO, strlen(NETINFO)) == 0)
        answer_value(client, netinfo_of(key + strlen(NETINFO)));
    else
        answer_value(client, strcmp(key, PMI_MAPPING_KEY) ? NULL : pmi_store_get(PMI_OF_HOST, key));
}

static void serve_host_attribute(struct client *client) {
    const char *value = pmi_store_get(PMI_OF_HOST, field(client, "key"));
    if (value || strcasecmp(field(client, "wait"), "TRUE") != 0)
        answer_value(client, value);
}

static void serve_host_put(struct client *client) {
    pmi_store_put(PMI_OF_HOST, field(client, "key"), field(client, "value"));
    answer(client, NULL);
    for (struct client *each = server.clients; each < server.clients + server.client_count; each++)
        if (each->pending && each->pending->serve == serve_host_attribute)
            serve_host_attribute(each);
}

static void on_released(void) {
    for (struct client *each = server.clients; each < server.clients + server.client_count;
         each++) {
        each->is_in_fence = false;
        answer(each, NULL);
    }
}

static void serve_fence(struct client *client) {
    server.fence_count += !client->is_in_fence;
    client->is_in_fence = true;
    if (server.fence_count < server.client_count)
        return;
    server.fence_count = 0;
    pmi_store_fence(on_released);
}

/* A rank of Muster's has printed its own message. */
static void serve_abort(struct client *client) {
    struct report report;
    report_fill(&report, pmi_wire_number(&client->request, "exitcode", 1),
                agent.job.keep_mpi ? "the job was aborted" : NULL, NULL,
                pmi_wire_text(&client->request, "msg", field(client, "error_msg")), NULL);
    server.events.aborted(local_of(client), &report);
}

static const struct command_row commands[] = {
    {"init", "response_to_init", serve_init},
    {"fullinit", NULL, serve_full_init},
    {"finalize", "finalize_ack", serve_finalize},
    {"abort", NULL, serve_abort},
    {"get_maxes", "maxes", serve_limits},
    {"get_appnum", "appnum", serve_program},
    {"get_my_kvsname", "my_kvsname", serve_job_name},
    {"job-getid", NULL, serve_job_name},
    {"get_universe_size", "universe_size", serve_universe},
    {"put", "put_result", serve_put},
    {"kvs-put", NULL, serve_put},
    {"get", "get_result", serve_get},
    {"kvs-get", NULL, serve_get},
    {"barrier_in", "barrier_out", serve_fence},
    {"kvs-fence", NULL, serve_fence},
    {"info-getjobattr", NULL, serve_job_attribute},
    {"info-getnodeattr", NULL, serve_host_attribute},
    {"info-putnodeattr", NULL, serve_host_put},
    {"publish_name", "publish_result", refuse},
    {"unpublish_name", "unpublish_result", refuse},
    {"lookup_name", "lookup_result", refuse},
};

/* PMI-1 asks for a spawn with a block of lines for each program, and waits after the last. */
static void skip_spawn(struct client *client) {
    static const struct command_row spawn = {"spawn", "spawn_result", refuse};
    const struct pmi_message *line = &client->request;
    client->spawn_count = pmi_wire_number(line, "totspawns", client->spawn_count);
    client->is_last_spawn |= pmi_wire_number(line, "spawnssofar", -1) == client->spawn_count;
    client->is_in_spawn = strcmp(line->text, "endcmd") != 0;
    if (client->is_in_spawn || !client->is_last_spawn)
        return;
    client->is_last_spawn = false;
    client->pending = &spawn;
    refuse(client);
}

static void dispatch(struct client *client) {
    if (client->is_in_spawn || *field(client, "mcmd")) {
        skip_spawn(client);
        return;
    }
    client->pending = NULL;
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(field(client, "cmd"), commands[i].name) == 0)
            client->pending = &commands[i];
    (client->pending ? client->pending->serve : refuse)(client);
}

/* False when nothing came. */
static bool receive(struct client *client) {
    char bytes[READ_SIZE];
    ssize_t got = client->readable ? recv(client->fd, bytes, sizeof bytes, MSG_DONTWAIT) : 0;
    if (got < 0 && errno == EAGAIN)
        return false;
    if (got > 0)
        evbuffer_add(client->input, bytes, (size_t)got);
    ssize_t taken;
    while ((taken = pmi_wire_read(client->version, (char *)evbuffer_pullup(client->input, -1),
                                  evbuffer_get_length(client->input), &client->request)) > 0) {
        evbuffer_drain(client->input, (size_t)taken);
        dispatch(client);
    }
    if (got <= 0 || taken < 0 || evbuffer_get_length(client->input) > LONGEST_REQUEST)
        hang_up(client);
    return got > 0;
}

static void on_readable(void *client) {
    receive(client);
}

void pmi_server_open(int local_count, const struct keeper_events *events) {
    const struct description *job = &agent.job;
    server.clients = memory_zeroed((size_t)local_count, sizeof *server.clients);
    server.client_count = local_count;
    server.events = *events;
    snprintf(server.job, sizeof server.job, "muster-%" PRIx64, job->plan.id);
    /* Without a mapping, ranks find out for themselves which of them share a host. */
    char *mapping = mapping_write(job->runs, job->plan.run_count);
    if (!job->agents_share_hosts && strlen(mapping) < PMI_WIRE_VALUE_LIMIT)
        pmi_store_put(PMI_OF_HOST, PMI_MAPPING_KEY, mapping);
    char *netinfo = network_info();
    pmi_store_put(PMI_OF_JOB, netinfo_key(agent.host, (char[PMI_WIRE_KEY_LIMIT]){0}), netinfo);
    free(netinfo);
    free(mapping);
}

int pmi_server_connect(int local, int rank, int program) {
    struct client *client = &server.clients[local];
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return -1;
    *client = (struct client){.fd = ends[0],
                              .rank = rank,
                              .program = program,
                              .version = 1,
                              .readable = loop_reader(ends[0], on_readable, client),
                              .input = evbuffer_new()};
    event_add(client->readable, NULL);
    return ends[1];
}

struct keeper_history pmi_server_retire(int local) {
    struct client *client = &server.clients[local];
    for (int reads = 0; reads < LONGEST_REQUEST / READ_SIZE && receive(client); reads++)
        continue;
    return client->history;
}
