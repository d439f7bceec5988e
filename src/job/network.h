/* network.h - finds this host's addresses and opens its ranks' listening sockets. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "job/card.h"

/* Fills in a zeroed card with room for local_count ports, and one listening socket per local rank:
 * nonblocking, close-on-exec, and for both IPv4 and IPv6. With one_host the card holds loopback
 * alone, and the sockets listen only there. */
enum error network_open(int local_count, bool one_host, struct card *card, int *listeners);

/* Converts an IPv4 or IPv6 socket address to the card's form. False for any other. */
struct sockaddr;
bool network_address_bytes(const struct sockaddr *address, uint8_t bytes[16]);

/* One address of an interface that is up. */
struct network_interface {
    char name[16];
    struct card_address address;
};

/* Puts on the card the best of the interfaces that the two lists allow. A list holds names, with
 * wildcards, and networks such as 10.1.0.0/16, separated by commas. An empty include allows all.
 * Loopback is chosen only when it is included by name, or nothing else exists. */
enum error network_choose(const struct network_interface *interfaces, int count,
                          const char *include, const char *exclude, struct card *card);

/* The ports that the settings allow: 0 and 0 for any. */
enum error network_port_range(int *first, int *last);
