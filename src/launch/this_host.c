#include "launch/this_host.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/words.h"
#include "job/network.h"

static const char *given_name;

static const char *kernel_name(void) {
    static char name[CARD_NAME_SIZE];
    if (!*name && (gethostname(name, sizeof name - 1) || !*name))
        return "localhost";
    return name;
}

const char *this_host_name(void) {
    return given_name ? given_name : kernel_name();
}

void this_host_rename(const char *name) {
    given_name = name;
}

static bool is_own_address(const char *text) {
    static struct ifaddrs *interfaces;
    uint8_t wanted[16] = {[10] = 0xff, 0xff};
    if (inet_pton(AF_INET, text, wanted + 12) != 1 && inet_pton(AF_INET6, text, wanted) != 1)
        return false;
    if (!interfaces && getifaddrs(&interfaces))
        return false;
    for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next) {
        uint8_t own[16];
        if (network_address_bytes(each->ifa_addr, own) && memcmp(own, wanted, sizeof own) == 0)
            return true;
    }
    return false;
}

static void read_aliases(struct words *aliases) {
    FILE *file = fopen("/etc/hosts", "re");
    if (!file)
        return;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        char *rest;
        line[strcspn(line, "#")] = '\0';
        const char *address = strtok_r(line, " \t\r\n", &rest);
        /* Debian lists the host's own names under 127.0.1.1. */
        if (address && (is_own_address(address) || strcmp(address, "127.0.1.1") == 0))
            for (const char *name; (name = strtok_r(NULL, " \t\r\n", &rest));)
                words_add(aliases, memory_copy_text(name));
    }
    free(line);
    fclose(file);
}

bool this_host_is(const char *name) {
    static struct words aliases;
    const char *own = kernel_name();
    if (strcasecmp(name, "localhost") == 0 || strcasecmp(name, own) == 0 ||
        strcasecmp(name, this_host_name()) == 0)
        return true;
    if (!aliases.count) {
        words_add(&aliases, memory_format("%.*s", (int)strcspn(own, "."), own));
        read_aliases(&aliases);
    }
    for (int i = 0; i < aliases.count; i++)
        if (strcasecmp(name, aliases.items[i]) == 0)
            return true;
    return is_own_address(name);
}
