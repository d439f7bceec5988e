#include "job/network.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ifaddrs.h>
#include <limits.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/settings.h"
#include "job/adapter.h"
#include "job/socket.h"

enum { MAPPED_BITS = 96, ALL_BITS = 128 };

static const struct card_address loopback = {
    .bytes = {[10] = 0xff, 0xff, 127, 0, 0, 1}, .prefix_bits = MAPPED_BITS + 8, .megabits = 1};

static bool in_network(const uint8_t *address, const uint8_t *network, int bits) {
    int whole = bits / 8;
    return memcmp(address, network, (size_t)whole) == 0 &&
           (bits % 8 == 0 || (address[whole] ^ network[whole]) >> (8 - bits % 8) == 0);
}

static bool is_ipv4(const struct card_address *address) {
    return in_network(address->bytes, loopback.bytes, MAPPED_BITS);
}

static bool is_loopback(const struct card_address *address) {
    return in_network(address->bytes, loopback.bytes, loopback.prefix_bits) ||
           in_network(address->bytes, in6addr_loopback.s6_addr, ALL_BITS);
}

bool network_address_bytes(const struct sockaddr *address, uint8_t bytes[16]) {
    if (address && address->sa_family == AF_INET6) {
        memcpy(bytes, &((const struct sockaddr_in6 *)address)->sin6_addr, 16);
        return true;
    }
    if (!address || address->sa_family != AF_INET)
        return false;
    memcpy(bytes, loopback.bytes, 12);
    memcpy(bytes + 12, &((const struct sockaddr_in *)address)->sin_addr, 4);
    return true;
}

static bool matches(char *pattern, const struct network_interface *interface) {
    char *slash = strchr(pattern, '/');
    if (slash)
        *slash = '\0';
    struct card_address network = loopback;
    int offset = inet_pton(AF_INET, pattern, network.bytes + 12) == 1 ? MAPPED_BITS : 0;
    if (!offset && inet_pton(AF_INET6, pattern, network.bytes) != 1)
        return fnmatch(pattern, interface->name, 0) == 0;
    long bits = slash ? strtol(slash + 1, NULL, 10) : ALL_BITS - offset;
    return bits >= 0 && bits <= ALL_BITS - offset &&
           in_network(interface->address.bytes, network.bytes, offset + (int)bits);
}

static bool is_listed(const char *list, const struct network_interface *interface) {
    char *copy = memory_copy_text(list);
    char *rest = copy;
    bool found = false;
    while (rest && !found)
        found = matches(strsep(&rest, ", "), interface);
    free(copy);
    return found;
}

static bool is_better(const struct card_address *address, const struct card_address *other) {
    if (address->megabits != other->megabits)
        return address->megabits > other->megabits;
    return is_ipv4(address) && !is_ipv4(other);
}

static void insert(struct card *card, const struct card_address *address) {
    uint32_t place = card->address_count;
    if (place < CARD_ADDRESSES)
        card->address_count++;
    for (; place > 0 && is_better(address, &card->addresses[place - 1]); place--)
        if (place < CARD_ADDRESSES)
            card->addresses[place] = card->addresses[place - 1];
    if (place < CARD_ADDRESSES)
        card->addresses[place] = *address;
}

enum error network_choose(const struct network_interface *interfaces, int count,
                          const char *include, const char *exclude, struct card *card) {
    char names[256] = "lo";
    bool only_loopback = true;
    for (const struct network_interface *each = interfaces; each < interfaces + count; each++) {
        bool outward = !is_loopback(&each->address);
        if ((*include ? is_listed(include, each) : outward) && !is_listed(exclude, each))
            insert(card, &each->address);
        only_loopback &= !outward;
        size_t used = strlen(names);
        if (outward && !strstr(names, each->name))
            snprintf(names + used, sizeof names - used, ", %s", each->name);
    }
    if (!card->address_count && only_loopback && !*include)
        insert(card, &loopback);
    if (card->address_count)
        return ERROR_NONE;
    return error_set(ERROR_OTHER, "correct MUSTER_INTERFACES or MUSTER_EXCLUDE_INTERFACES",
                     "the settings allow none of the host's network interfaces (%s)", names);
}

static int open_property(const char *interface, const char *property) {
    char path[PATH_MAX];
    /* "eth0:1" is a further address of eth0. */
    snprintf(path, sizeof path, "/sys/class/net/%.*s/%s", (int)strcspn(interface, ":"), interface,
             property);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* Bridges for containers and tunnels report any speed, but are the last way to reach a peer. */
static uint32_t link_megabits(const char *name) {
    static const char *const last_resorts[] = {"docker*", "virbr*",   "br-*",   "lx?br*", "cni*",
                                               "podman*", "vboxnet*", "vmnet*", "tun*",   "tap*",
                                               "wg*",     "usb*",     "idrac*"};
    for (size_t i = 0; i < COUNT_OF(last_resorts); i++)
        if (fnmatch(last_resorts[i], name, 0) == 0)
            return 1;
    char text[24] = "";
    int fd = open_property(name, "speed");
    if (fd >= 0) {
        (void)!read(fd, text, sizeof text - 1);
        close(fd);
    }
    long speed = strtol(text, NULL, 10);
    /* One more breaks the tie with an Ethernet link of the same speed. */
    if (strncmp(name, "ib", 2) == 0 || strncmp(name, "hsn", 3) == 0)
        return speed > 0 ? (uint32_t)speed + 1 : 100000;
    return speed > 0 ? (uint32_t)speed : strncmp(name, "wl", 2) == 0 ? 100 : 1000;
}

static bool describe(const struct ifaddrs *entry, struct network_interface *interface) {
    static const uint8_t link_local[16] = {0xfe, 0x80}; /* useless without the dialler's scope */
    struct card_address *address = &interface->address;
    uint8_t mask[16];
    *interface = (struct network_interface){.name = ""};
    if (!(entry->ifa_flags & IFF_UP) || !network_address_bytes(entry->ifa_addr, address->bytes) ||
        !network_address_bytes(entry->ifa_netmask, mask) ||
        in_network(address->bytes, link_local, 10))
        return false;
    int bits = is_ipv4(address) ? MAPPED_BITS : 0;
    for (int i = bits / 8; i < 16; i++)
        bits += __builtin_popcount(mask[i]);
    address->prefix_bits = (uint8_t)bits;
    address->megabits = entry->ifa_flags & IFF_RUNNING ? link_megabits(entry->ifa_name) : 1;
    snprintf(interface->name, sizeof interface->name, "%s", entry->ifa_name);
    return true;
}

enum error network_list(struct network_interface **interfaces, int *count) {
    struct ifaddrs *entries;
    *interfaces = NULL;
    *count = 0;
    if (getifaddrs(&entries) != 0)
        return error_set(ERROR_OTHER, NULL, "the network interfaces could not be listed: %s",
                         strerror(errno));
    for (const struct ifaddrs *entry = entries; entry; entry = entry->ifa_next) {
        *interfaces = memory_resize(*interfaces, (size_t)*count + 1, sizeof **interfaces);
        *count += describe(entry, *interfaces + *count);
    }
    freeifaddrs(entries);
    return ERROR_NONE;
}

bool network_address_text(const struct card_address *address, char text[NETWORK_TEXT_SIZE]) {
    bool is_short = is_ipv4(address);
    inet_ntop(is_short ? AF_INET : AF_INET6, address->bytes + (is_short ? 12 : 0), text,
              NETWORK_TEXT_SIZE);
    return is_short;
}

char *network_info(void) {
    struct network_interface *interfaces;
    int count;
    char host[CARD_NAME_SIZE] = "", address[NETWORK_TEXT_SIZE];
    network_list(&interfaces, &count);
    gethostname(host, sizeof host - 1);
    char *text = memory_allocate(sizeof host + 2 + (size_t)count * (sizeof address + 32));
    char *end = text + sprintf(text, "(%s", host);
    for (int i = 0; i < count; i++) {
        int family = network_address_text(&interfaces[i].address, address) ? 4 : 6;
        if (!is_loopback(&interfaces[i].address))
            end += sprintf(end, ",(%s,IP_V%d,%s)", interfaces[i].name, family, address);
    }
    stpcpy(end, ")");
    free(interfaces);
    return text;
}

static enum error find_addresses(struct card *card) {
    struct network_interface *interfaces;
    int count;
    enum error error = network_list(&interfaces, &count);
    if (!error)
        error = network_choose(interfaces, count, setting_text(SETTING_INTERFACES),
                               setting_text(SETTING_EXCLUDE_INTERFACES), card);
    free(interfaces);
    return error;
}

enum error network_port_range(int *first, int *last) {
    const char *text = setting_text(SETTING_PORT_RANGE);
    *first = *last = 0;
    if (!*text)
        return ERROR_NONE;
    char *end;
    long low = strtol(text, &end, 10);
    long high = *end == ':' || *end == '-' ? strtol(end + 1, &end, 10) : low;
    if (*end || low < 0 || (!low && high) || high < low || high > UINT16_MAX)
        return error_set(ERROR_ARG, "write it like 50000:50099",
                         "the port range \"%s\" cannot be read", text);
    *first = (int)low;
    *last = (int)high;
    return ERROR_NONE;
}

/* Returns the socket, or -1 with errno set. Port 0 becomes the one that the kernel chose. */
static int listen_on(int family, bool one_host, uint16_t *port) {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } address = {.v6 = {.sin6_family = (sa_family_t)family, .sin6_port = htons(*port)}};
    if (one_host)
        address.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int fd = socket_for_tcp(family);
    if (fd < 0)
        return -1;
    if (family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (*port) /* the last job's connections may linger on it */
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(fd, &address.any, sizeof address) || listen(fd, INT_MAX) ||
        getsockname(fd, &address.any, &(socklen_t){sizeof address})) {
        int cause = errno;
        close(fd);
        errno = cause;
        return -1;
    }
    *port = ntohs(address.v6.sin6_port);
    return fd;
}

int network_listen(int port) {
    int fd = listen_on(AF_INET6, false, &(uint16_t){(uint16_t)port});
    return fd < 0 && errno == EAFNOSUPPORT ? listen_on(AF_INET, false, &(uint16_t){(uint16_t)port})
                                           : fd;
}

static enum error no_listener(int first, int last, int local_count) {
    if (first && errno == EADDRINUSE)
        return error_set(ERROR_OTHER, "widen the port range: each rank of a host needs one port",
                         "fewer than %d of the ports %d to %d are free", local_count, first, last);
    return error_set(ERROR_OTHER,
                     errno == EMFILE ? "raise the open-file limit (`ulimit -n`)" : NULL,
                     "a listening socket could not be opened: %s", strerror(errno));
}

static enum error open_listeners(int local_count, bool one_host, uint16_t *ports, int *listeners) {
    int first, last;
    enum error error = network_port_range(&first, &last);
    int family = one_host ? AF_INET : AF_INET6;
    int opened = 0;
    for (int next = first; !error && opened < local_count;) {
        ports[opened] = (uint16_t)next;
        errno = EADDRINUSE;
        listeners[opened] = next <= last ? listen_on(family, one_host, &ports[opened]) : -1;
        if (listeners[opened] >= 0) {
            opened++;
            next += first != 0;
        } else if (errno == EAFNOSUPPORT && family == AF_INET6) {
            family = AF_INET;
        } else if (errno == EADDRINUSE && next < last) {
            next++;
        } else {
            error = no_listener(first, last, local_count);
        }
    }
    while (error && opened > 0)
        close(listeners[--opened]);
    return error;
}

enum error network_open(int local_count, bool one_host, struct card *card, int *listeners) {
    gethostname(card->name, sizeof card->name - 1);
    adapters_offer(card, one_host);
    if (one_host)
        insert(card, &loopback);
    enum error error = one_host ? ERROR_NONE : find_addresses(card);
    return error ? error : open_listeners(local_count, one_host, card->ports, listeners);
}
