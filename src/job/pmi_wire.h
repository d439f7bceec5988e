/* pmi_wire.h - the messages of PMI-1 and PMI-2, for clients and servers alike. It does no I/O.
 *
 *     PMI-1:  cmd=put key=K value=V\n
 *     PMI-2:  26    cmd=kvs-put;key=K;value=V;        a semicolon in a value is doubled */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum {
    PMI_WIRE_NAME_LIMIT = 256, /* the customary sizes, each with its terminator */
    PMI_WIRE_KEY_LIMIT = 64,
    PMI_WIRE_VALUE_LIMIT = 1024,
    PMI_WIRE_MESSAGE_LIMIT = 1000005, /* what PMI-2's six digits can announce */
    PMI_WIRE_FIELDS = 32,
};

#define PMI_MAPPING_KEY "PMI_process_mapping"

struct pmi_message {
    char *text; /* the fields point into it */
    int field_count;
    struct {
        const char *key, *value;
    } fields[PMI_WIRE_FIELDS]; /* any further ones are dropped */
};

/* Reads the message at the start of bytes into a zeroed or used message, and returns how many
 * bytes it took: 0 while it is incomplete, and -1 when they are no message of that version. */
ssize_t pmi_wire_read(int version, const char *bytes, size_t size, struct pmi_message *message);

/* A field's value, or the fallback. */
const char *pmi_wire_text(const struct pmi_message *message, const char *key, const char *fallback);
int pmi_wire_number(const struct pmi_message *message, const char *key, int fallback);

/* The keys and values that follow a command, in turn. */
#define PMI_FIELDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define PMI_NUMBER(number) pmi_wire_digits(number, (char[12]){0})
const char *pmi_wire_digits(int number, char digits[12]);

/* Returns the message for the caller to free. fields may be NULL. */
char *pmi_wire_write(int version, const char *command, const char *const *fields);
