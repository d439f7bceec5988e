/* libpmi: the functions of pmi.h. */
#pragma GCC visibility push(default)
#include "boot/pmi.h"
#pragma GCC visibility pop

#include "boot/pmi_session.h"

enum { PORT_SIZE = 256 };

int PMI_Init(int *spawned) {
    int code = spawned ? pmi_session_open(1) : PMI_ERR_INVALID_ARG;
    return code ? code : pmi_session_number(PMI_FALSE, spawned);
}

int PMI_Initialized(int *initialized) {
    if (!initialized)
        return PMI_ERR_INVALID_ARG;
    *initialized = pmi_session.size > 0;
    return PMI_SUCCESS;
}

int PMI_Finalize(void) {
    return pmi_session_close();
}

int PMI_Abort(int status, const char message[]) {
    pmi_session_abort(status, message);
}

int PMI_Get_rank(int *rank) {
    return pmi_session_number(pmi_session.rank, rank);
}

int PMI_Get_size(int *size) {
    return pmi_session_number(pmi_session.size, size);
}

int PMI_Get_universe_size(int *size) {
    int universe = pmi_session.size && pmi_session.version ? pmi_universe_size(&pmi_session) : 0;
    return pmi_session_number(universe ? universe : pmi_session.size, size);
}

int PMI_Get_appnum(int *appnum) {
    return pmi_session_number(pmi_session.program, appnum);
}

int PMI_Get_clique_size(int *size) {
    return pmi_session_neighbours(NULL, 0, size);
}

int PMI_Get_clique_ranks(int ranks[], int length) {
    int count = 0;
    int code = ranks ? pmi_session_neighbours(ranks, length, &count) : PMI_ERR_INVALID_ARG;
    return !code && count > length ? PMI_ERR_INVALID_LENGTH : code;
}

int PMI_KVS_Get_my_name(char name[], int length) {
    return pmi_session_text(pmi_session.job, name, length);
}

int PMI_KVS_Get_name_length_max(int *length) {
    return pmi_session_number(PMI_WIRE_NAME_LIMIT, length);
}

int PMI_KVS_Get_key_length_max(int *length) {
    return pmi_session_number(pmi_session.key_limit, length);
}

int PMI_KVS_Get_value_length_max(int *length) {
    return pmi_session_number(pmi_session.value_limit, length);
}

int PMI_KVS_Put(const char name[], const char key[], const char value[]) {
    return name ? pmi_session_put(key, value) : PMI_ERR_INVALID_ARG;
}

/* Each put has gone to the launcher already. */
int PMI_KVS_Commit(const char name[]) {
    return name ? pmi_session_number(0, &(int){0}) : PMI_ERR_INVALID_ARG;
}

int PMI_KVS_Get(const char name[], const char key[], char value[], int length) {
    const char *found;
    int code = pmi_session_get(name, key, &found);
    return code ? code : pmi_session_text(found, value, length);
}

int PMI_Barrier(void) {
    return pmi_session_fence();
}

int PMI_Get_id(char name[], int length) {
    return PMI_KVS_Get_my_name(name, length);
}

int PMI_Get_kvs_domain_id(char name[], int length) {
    return PMI_KVS_Get_my_name(name, length);
}

int PMI_Get_id_length_max(int *length) {
    return PMI_KVS_Get_name_length_max(length);
}

int PMI_Publish_name(const char service[], const char port[]) {
    return pmi_session_call(1, "publish_name", PMI_FIELDS("service", service, "port", port));
}

int PMI_Unpublish_name(const char service[]) {
    return pmi_session_call(1, "unpublish_name", PMI_FIELDS("service", service));
}

int PMI_Lookup_name(const char service[], char port[]) {
    int code = pmi_session_call(1, "lookup_name", PMI_FIELDS("service", service));
    return code
               ? code
               : pmi_session_text(pmi_wire_text(&pmi_session.reply, "port", NULL), port, PORT_SIZE);
}

int PMI_Spawn_multiple(int count, const char *commands[], const char **arguments[],
                       const int process_counts[], const int info_counts[],
                       const PMI_keyval_t *infos[], int preput_count, const PMI_keyval_t preputs[],
                       int errors[]) {
    (void)count, (void)commands, (void)arguments, (void)process_counts, (void)info_counts;
    (void)infos, (void)preput_count, (void)preputs, (void)errors;
    return PMI_FAIL;
}
