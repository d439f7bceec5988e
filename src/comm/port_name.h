/* port_name.h - all that a client needs to reach a port, as text that fits every ABI's limit:
 *
 *     muster/TCP-PORT/HOST-DIGEST/KEY/ADDRESS,ADDRESS... */
#pragma once

#include "job/segment.h"

enum { PORT_KEY_SIZE = 16 };

struct port_address {
    uint16_t port;
    uint64_t host;               /* a digest of its card: a client with the same one is beside it */
    struct job_plan credentials; /* only the key, at the start of secret, and a size of 1 */
    int count;
    struct card_address addresses[CARD_ADDRESSES];
};

uint64_t port_name_digest(const struct card *card);

/* Leaves out the addresses that do not fit. */
void port_name_write(const struct port_address *address, char name[JOB_PORT_NAME_SIZE]);

/* White space around the name is ignored. */
enum error port_name_read(const char *name, struct port_address *address);
