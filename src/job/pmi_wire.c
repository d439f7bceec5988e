#include "job/pmi_wire.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

enum { LENGTH_DIGITS = 6 };

static void add_field(struct pmi_message *message, const char *key, const char *value) {
    if (message->field_count == PMI_WIRE_FIELDS)
        return;
    message->fields[message->field_count].key = key;
    message->fields[message->field_count++].value = value;
}

/* A value may hold blanks, so a field ends only at a blank that the next key follows. The value of
 * a key-value pair, and the reason for an abort, come last and take the rest of the line. */
static void split_line(struct pmi_message *message, char *rest) {
    while (rest && message->field_count < PMI_WIRE_FIELDS && *(rest += strspn(rest, " "))) {
        const char *key = strsep(&rest, "=");
        if (!rest)
            return;
        bool is_last = strcmp(key, "value") == 0 || strcmp(key, "error_msg") == 0;
        char *end = strstr(rest, is_last ? " found=" : " "); /* but for this, which MPICH adds */
        while (end && end[1] && !memchr(end + 1, '=', strcspn(end + 1, " ")))
            end = strchr(end + 1, ' ');
        add_field(message, key, rest);
        rest = end ? end + 1 : NULL;
        if (end)
            *end = '\0';
    }
}

static void split_body(struct pmi_message *message, char *rest) {
    while (*rest) {
        const char *key = strsep(&rest, "=");
        if (!rest)
            return;
        char *end = rest;
        add_field(message, key, rest);
        for (; *rest && (*rest != ';' || rest[1] == ';'); rest += 1 + (*rest == ';'))
            *end++ = *rest;
        rest += *rest == ';';
        *end = '\0';
    }
}

static ssize_t announced_length(const char *bytes) {
    char digits[LENGTH_DIGITS + 1] = "";
    char *end;
    memcpy(digits, bytes, LENGTH_DIGITS);
    long length = strtol(digits, &end, 10);
    return length > 0 && end + strspn(end, " ") == digits + LENGTH_DIGITS ? length : -1;
}

ssize_t pmi_wire_read(int version, const char *bytes, size_t size, struct pmi_message *message) {
    size_t start = version == 1 ? 0 : LENGTH_DIGITS;
    if (size <= start)
        return 0;
    const char *newline = version == 1 ? memchr(bytes, '\n', size) : NULL;
    if (version == 1 && !newline)
        return size < PMI_WIRE_MESSAGE_LIMIT ? 0 : -1;
    ssize_t length = newline ? newline - bytes : announced_length(bytes);
    if (length < 0)
        return -1;
    if (start + (size_t)length > size)
        return 0;
    free(message->text);
    *message = (struct pmi_message){.text = memory_format("%.*s", (int)length, bytes + start)};
    (version == 1 ? split_line : split_body)(message, message->text);
    return (ssize_t)start + length + (version == 1);
}

const char *pmi_wire_text(const struct pmi_message *message, const char *key,
                          const char *fallback) {
    for (int i = 0; i < message->field_count; i++)
        if (strcmp(message->fields[i].key, key) == 0)
            return message->fields[i].value;
    return fallback;
}

int pmi_wire_number(const struct pmi_message *message, const char *key, int fallback) {
    const char *text = pmi_wire_text(message, key, "");
    char *end;
    long number = strtol(text, &end, 10);
    return end == text || number < INT_MIN || number > INT_MAX ? fallback : (int)number;
}

const char *pmi_wire_digits(int number, char digits[12]) {
    snprintf(digits, 12, "%d", number);
    return digits;
}

static char *write_field(int version, char *end, const char *key, const char *value) {
    end = stpcpy(stpcpy(end, key), "=");
    for (; *value; value++) {
        *end++ = version == 1 && *value == '\n' ? ' ' : *value;
        if (version == 2 && *value == ';')
            *end++ = ';';
    }
    *end++ = version == 1 ? ' ' : ';';
    return end;
}

char *pmi_wire_write(int version, const char *command, const char *const *fields) {
    size_t room = LENGTH_DIGITS + sizeof "cmd=;" + 2 * strlen(command);
    for (const char *const *field = fields; field && *field; field++)
        room += 2 * strlen(*field) + 1;
    char *text = memory_zeroed(room, 1);
    char *body = text + (version == 1 ? 0 : LENGTH_DIGITS);
    char *end = write_field(version, body, "cmd", command);
    for (; fields && fields[0] && fields[1]; fields += 2)
        end = write_field(version, end, fields[0], fields[1]);
    if (version == 1) {
        end[-1] = '\n';
    } else {
        char digits[24];
        snprintf(digits, sizeof digits, "%-6td", end - body);
        memcpy(text, digits, LENGTH_DIGITS);
    }
    return text;
}
