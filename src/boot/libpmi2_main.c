/* libpmi2: the functions of pmi2.h. */
#pragma GCC visibility push(default)
#include "boot/pmi2.h"
#pragma GCC visibility pop

#include <stdlib.h>
#include <string.h>

#include "boot/pmi_session.h"

static const char *replied(const char *key) {
    return pmi_wire_text(&pmi_session.reply, key, NULL);
}

int PMI2_Init(int *spawned, int *size, int *rank, int *appnum) {
    int code = spawned && size && rank && appnum ? pmi_session_open(0) : PMI2_ERR_INVALID_ARG;
    if (code)
        return code;
    *spawned = 0;
    *size = pmi_session.size;
    *rank = pmi_session.rank;
    *appnum = pmi_session.program;
    return PMI2_SUCCESS;
}

int PMI2_Initialized(void) {
    return pmi_session.size > 0;
}

int PMI2_Finalize(void) {
    return pmi_session_close();
}

int PMI2_Abort(int whole_job, const char message[]) {
    (void)whole_job;
    pmi_session_abort(1, message);
}

int PMI2_Job_GetId(char id[], int room) {
    return pmi_session_text(pmi_session.job, id, room);
}

int PMI2_Job_GetRank(int *rank) {
    return pmi_session_number(pmi_session.rank, rank);
}

int PMI2_Info_GetSize(int *size) {
    return pmi_session_neighbours(NULL, 0, size);
}

int PMI2_KVS_Put(const char key[], const char value[]) {
    return pmi_session_put(key, value);
}

int PMI2_KVS_Fence(void) {
    return pmi_session_fence();
}

int PMI2_KVS_Get(const char *id, int source, const char key[], char value[], int room,
                 int *length) {
    (void)source;
    const char *found;
    int code = pmi_session_get(id && *id ? id : NULL, key, &found);
    if (!code)
        code = pmi_session_text(found, value, room);
    if (code && code != PMI2_ERR_INVALID_LENGTH)
        return code;
    return pmi_session_number((int)strlen(found) * (code ? -1 : 1), length);
}

/* A job of one has no keys but its own, so they serve as its host's too. */
int PMI2_Info_PutNodeAttr(const char name[], const char value[]) {
    if (!pmi_session.version)
        return pmi_session_put(name, value);
    return pmi_session_call(2, "info-putnodeattr", PMI_FIELDS("key", name, "value", value));
}

static int get_of_host(const char *name, int wait, const char **value) {
    if (!pmi_session.version)
        return pmi_session_get(NULL, name, value);
    int code = pmi_session_call(2, "info-getnodeattr",
                                PMI_FIELDS("key", name, "wait", wait ? "TRUE" : "FALSE"));
    *value = replied("value");
    return code;
}

static int give_text(int code, const char *text, char *value, int room, int *found) {
    if (!code)
        code = pmi_session_number(text != NULL, found);
    return code || !text ? code : pmi_session_text(text, value, room);
}

static int give_numbers(int code, const char *text, int *array, int room, int *count, int *found) {
    if (!code)
        code = array ? pmi_session_number(text != NULL, found) : PMI2_ERR_INVALID_ARG;
    int taken = 0;
    for (char *end; !code && text && *text && taken < room; text = end + (*end == ',')) {
        array[taken++] = (int)strtol(text, &end, 10);
        code = end == text ? PMI2_ERR_INVALID_VAL : PMI2_SUCCESS;
    }
    return code ? code : pmi_session_number(taken, count);
}

int PMI2_Info_GetNodeAttr(const char name[], char value[], int room, int *found, int wait) {
    const char *text;
    int code = get_of_host(name, wait, &text);
    return give_text(code, text, value, room, found);
}

int PMI2_Info_GetNodeAttrIntArray(const char name[], int array[], int room, int *count,
                                  int *found) {
    const char *text;
    int code = get_of_host(name, 0, &text);
    return give_numbers(code, text, array, room, count, found);
}

int PMI2_Info_GetJobAttr(const char name[], char value[], int room, int *found) {
    const char *text;
    int code = pmi_session_attribute(name, &text);
    return give_text(code, text, value, room, found);
}

int PMI2_Info_GetJobAttrIntArray(const char name[], int array[], int room, int *count, int *found) {
    const char *text;
    int code = pmi_session_attribute(name, &text);
    return give_numbers(code, text, array, room, count, found);
}

int PMI2_Nameserv_publish(const char service[], const struct MPID_Info *info, const char port[]) {
    (void)info;
    return pmi_session_call(2, "name-publish",
                            PMI_FIELDS("name", service, "port", port, "infokeycount", "0"));
}

int PMI2_Nameserv_lookup(const char service[], const struct MPID_Info *info, char port[],
                         int room) {
    (void)info;
    int code = pmi_session_call(2, "name-lookup", PMI_FIELDS("name", service, "infokeycount", "0"));
    return code
               ? code
               : pmi_session_text(replied("port") ? replied("port") : replied("value"), port, room);
}

int PMI2_Nameserv_unpublish(const char service[], const struct MPID_Info *info) {
    (void)info;
    return pmi_session_call(2, "name-unpublish", PMI_FIELDS("name", service, "infokeycount", "0"));
}

int PMIX_Ring(const char value[], int *position, int *size, char left[], char right[], int room) {
    int code = pmi_session_call(
        2, "ring", PMI_FIELDS("ring-count", "1", "ring-left", value, "ring-right", value));
    if (!code)
        code = pmi_session_number(pmi_wire_number(&pmi_session.reply, "ring-count", -1), position);
    if (!code)
        code = pmi_session_number(pmi_session.size, size);
    if (!code)
        code = pmi_session_text(replied("ring-left"), left, room);
    return code ? code : pmi_session_text(replied("ring-right"), right, room);
}

int PMI2_Job_Spawn(int count, const char *commands[], int argument_counts[],
                   const char **arguments[], const int process_counts[], const int info_counts[],
                   const struct MPID_Info *infos[], int preput_count,
                   const struct MPID_Info *preputs[], char id[], int room, int errors[]) {
    (void)count, (void)commands, (void)argument_counts, (void)arguments, (void)process_counts;
    (void)info_counts, (void)infos, (void)preput_count, (void)preputs, (void)id, (void)room;
    (void)errors;
    return PMI2_FAIL;
}

int PMI2_Job_Connect(const char id[], PMI2_Connect_comm_t *connection) {
    (void)id, (void)connection;
    return PMI2_FAIL;
}

int PMI2_Job_Disconnect(const char id[]) {
    (void)id;
    return PMI2_FAIL;
}
