#include "comm/port_name.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "comm/meeting.h"
#include "job/network.h"

enum { KEY_DIGITS = 2 * PORT_KEY_SIZE };

uint64_t port_name_digest(const struct card *card) {
    uint64_t digest = meeting_key_of_text(card->name);
    for (uint32_t i = 0; i < card->address_count; i++)
        for (size_t byte = 0; byte < sizeof card->addresses[i].bytes; byte++)
            digest = meeting_key(digest, card->addresses[i].bytes[byte]);
    return digest;
}

void port_name_write(const struct port_address *address, char name[JOB_PORT_NAME_SIZE]) {
    char key[KEY_DIGITS + 1], text[NETWORK_TEXT_SIZE];
    sodium_bin2hex(key, sizeof key, address->credentials.secret, PORT_KEY_SIZE);
    int length = sprintf(name, "muster/%u/%" PRIx64 "/%s", address->port, address->host, key);
    for (int i = 0; i < address->count; i++) {
        network_address_text(&address->addresses[i], text);
        if ((size_t)length + 1 + strlen(text) < JOB_PORT_NAME_SIZE)
            length += sprintf(name + length, "%c%s", i ? ',' : '/', text);
    }
}

static bool read_addresses(char *list, struct port_address *address) {
    while (list && address->count < CARD_ADDRESSES) {
        const char *text = strsep(&list, ",");
        uint8_t *bytes = address->addresses[address->count++].bytes;
        bytes[10] = bytes[11] = 0xff;
        if (inet_pton(AF_INET, text, bytes + 12) != 1 && inet_pton(AF_INET6, text, bytes) != 1)
            return false;
    }
    return true;
}

enum error port_name_read(const char *name, struct port_address *address) {
    char port[6], host[17], key[KEY_DIGITS + 1], list[JOB_PORT_NAME_SIZE], extra;
    *address = (struct port_address){.credentials.size = 1};
    if (!name)
        return error_set(ERROR_ARG, "pass the port's name at the root", "port_name is NULL");
    if (sscanf(name, " muster/%5[0-9]/%16[0-9a-f]/%32[0-9a-f]/%254s %c", port, host, key, list,
               &extra) == 4 &&
        strlen(key) == KEY_DIGITS &&
        sodium_hex2bin(address->credentials.secret, PORT_KEY_SIZE, key, KEY_DIGITS, NULL, NULL,
                       NULL) == 0 &&
        strtoul(port, NULL, 10) <= UINT16_MAX && read_addresses(list, address)) {
        address->port = (uint16_t)strtoul(port, NULL, 10);
        address->host = strtoull(host, NULL, 16);
        return ERROR_NONE;
    }
    /* Showing no more of it keeps a key out of the logs. */
    return error_set(ERROR_PORT, "pass the whole text that Muster's MPI_Open_port gave the server",
                     "\"%.24s%s\" is not the name of a port", name, strlen(name) > 24 ? "..." : "");
}
