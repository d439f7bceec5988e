/* network.h - finds this host's addresses and opens its ranks' listening sockets. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "job/card.h"

/* Fills in a zeroed card with room for local_count ports, and one listening socket per local rank:
 * nonblocking, close-on-exec, and for both IPv4 and IPv6. With one_host the card holds loopback
 * alone, and the sockets listen only there. */
enum error network_open(int local_count, bool one_host, struct card *card, int *listeners);

/* One such socket, on this port. -1 on failure, with errno set. */
int network_listen(int port);

/* Converts an IPv4 or IPv6 socket address to the card's form. False for any other. */
struct sockaddr;
bool network_address_bytes(const struct sockaddr *address, uint8_t bytes[16]);

/* One address of an interface that is up. */
struct network_interface {
    char name[16];
    struct card_address address;
};

/* Lists them all, for the caller to free. */
enum error network_list(struct network_interface **interfaces, int *count);

/* Writes an address in its usual form, and returns whether it is one of IPv4. */
enum { NETWORK_TEXT_SIZE = 46 };
bool network_address_text(const struct card_address *address, char text[NETWORK_TEXT_SIZE]);

/* This host's interfaces but loopback, in the form of Slurm's netinfo attribute:
 * (node01,(eth0,IP_V4,10.1.0.7),(eth0,IP_V6,fd00::7)). The caller frees it. */
char *network_info(void);

/* Puts on the card the best of the interfaces that the two lists allow. A list holds names, with
 * wildcards, and networks such as 10.1.0.0/16, separated by commas. An empty include allows all.
 * Loopback is chosen only when it is included by name, or nothing else exists. */
enum error network_choose(const struct network_interface *interfaces, int count,
                          const char *include, const char *exclude, struct card *card);

/* The ports that the settings allow: 0 and 0 for any. */
enum error network_port_range(int *first, int *last);
