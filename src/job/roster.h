/* roster.h - builds the job map from what a foreign launcher tells of its nodes, and reads and
 * writes PMI's notation for it. (vector,(0,2,4),(2,1,3)) deals 4 ranks to each of 2 nodes from node
 * 0, then 3 to node 2, and starts again until the job is full. */
#pragma once

#include "job/segment.h"

/* All zeros is an empty roster. Hosts are numbered in the order of their first ranks. */
struct roster {
    struct job_run *runs;
    int run_count, size, host_count, max_local_count;
    struct roster_node *nodes;
};

/* The next count ranks run on the node with this number, which may be any. */
void roster_add(struct roster *roster, uint64_t node, int count);
void roster_clear(struct roster *roster);

/* The mapping must be one that mapping_locate accepted. */
void roster_add_mapping(struct roster *roster, const char *mapping, int size);

struct mapping_place {
    int node, local, local_count;
};

/* Finds one rank, in time that depends on the text alone. False for a text that is no mapping. */
bool mapping_locate(const char *mapping, int size, int rank, struct mapping_place *place);

/* The caller frees the text. */
char *mapping_write(const struct job_run *runs, int run_count);
