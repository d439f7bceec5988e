/* adapter.h - this host's adapters for fast networks, as the kernel lists them. No library is
 * loaded to find them, so a host on plain Ethernet pays for two folders that are not there. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "job/card.h"

enum { ADAPTERS_MAX = 32, ADAPTER_NAME_SIZE = 64 };

/* Providers lock tens of megabytes for their own queues. */
enum { ADAPTER_LEAST_LOCKED_BYTES = 64 << 20 };

#define FABRIC_FALLBACK "TCP is used in place of the fast network"
#define ADAPTER_LOCK_ADVICE                                                                        \
    "set \"memlock\" to unlimited in /etc/security/limits.conf there; under a scheduler, raise "   \
    "its daemon's limit (LimitMEMLOCK=infinity for systemd)"

struct adapter {
    char name[ADAPTER_NAME_SIZE];
    enum fabric fabric;
    int node; /* NUMA; -1 if unknown */
    int gigabits;
};

/* Lists the adapters of the host's best fabric that have an active port at its best rate, by name.
 * root is "" but in tests. */
int adapters_list(const char *root, struct adapter adapters[ADAPTERS_MAX]);

/* Puts those nearest to a NUMA node first. Ranks take turns at being first among equals. */
void adapters_order(const char *root, struct adapter *adapters, int count, int node, int turn);

/* Says on a card which fabric the host offers, by its adapters and the settings. */
void adapters_offer(struct card *card, bool one_host);

/* Writes, say, "InfiniBand (mlx5_0, mlx5_1)" for adapters_list's result, which is not empty. */
void adapters_print(FILE *stream, const struct adapter *adapters, int count);

/* The providers of libfabric that can drive a fabric, the best first, separated by commas. */
const char *fabric_providers(enum fabric fabric);

/* Whether the settings demand libfabric, so that its failure is the job's. */
bool fabric_is_demanded(void);

/* Raises the soft limit on locked memory to the hard one, and returns what the process may lock. */
int64_t locked_memory_raise(void);
