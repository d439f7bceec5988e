#include "job/roster.h"

#include <stdio.h>
#include <string.h>
#include <uthash.h>

#include "base/memory.h"
#include "base/numbers.h"

#define OPENING "(vector"

struct roster_node {
    uint64_t number;
    int host, ranks;
    UT_hash_handle hh;
};

struct block {
    int64_t first_node, nodes, each;
};

void roster_add(struct roster *roster, uint64_t node, int count) {
    struct roster_node *entry;
    HASH_FIND(hh, roster->nodes, &node, sizeof node, entry);
    if (!entry) {
        entry = memory_zeroed(1, sizeof *entry);
        entry->number = node;
        entry->host = roster->host_count++;
        HASH_ADD(hh, roster->nodes, number, sizeof node, entry);
    }
    int used = roster->run_count;
    if (used && roster->runs[used - 1].host == entry->host) {
        roster->runs[used - 1].count += count;
    } else {
        if ((used & (used - 1)) == 0)
            roster->runs = memory_resize(roster->runs, 2 * (size_t)used + 1, sizeof *roster->runs);
        roster->runs[roster->run_count++] =
            (struct job_run){roster->size, count, entry->host, entry->ranks, 0};
    }
    roster->size += count;
    entry->ranks += count;
    roster->max_local_count = (int)max64(roster->max_local_count, entry->ranks);
}

void roster_clear(struct roster *roster) {
    struct roster_node *entry = roster->nodes;
    HASH_CLEAR(hh, roster->nodes);
    while (entry) {
        struct roster_node *next = entry->hh.next;
        free(entry);
        entry = next;
    }
    free(roster->runs);
    *roster = (struct roster){0};
}

/* Reads ",(0,2,4)", and returns what follows it, or NULL. */
static const char *read_block(const char *text, struct block *block) {
    int64_t numbers[3];
    if (*text++ != ',')
        return NULL;
    for (int i = 0; i < 3; i++) {
        char *end;
        if (*text++ != "(,,"[i])
            return NULL;
        numbers[i] = strtoll(text, &end, 10);
        if (end == text || numbers[i] < 0 || numbers[i] > INT32_MAX / 2)
            return NULL;
        text = end;
    }
    *block = (struct block){numbers[0], numbers[1], numbers[2]};
    return *text == ')' ? text + 1 : NULL;
}

#define FOR_EACH_BLOCK(block, mapping)                                                             \
    for (const char *rest = (mapping) + strlen(OPENING); (rest = read_block(rest, &(block)));)

void roster_add_mapping(struct roster *roster, const char *mapping, int size) {
    struct block block;
    while (roster->size < size)
        FOR_EACH_BLOCK(block, mapping)
    for (int64_t i = 0; block.each && i < block.nodes && roster->size < size; i++)
        roster_add(roster, (uint64_t)(block.first_node + i),
                   (int)min64(block.each, size - roster->size));
}

/* The ranks that one pass over the mapping deals out; 0 when it cannot be read. */
static int64_t period_of(const char *mapping) {
    if (strncmp(mapping, OPENING, strlen(OPENING)) != 0)
        return 0;
    struct block block;
    const char *end = "";
    int64_t period = 0;
    FOR_EACH_BLOCK(block, mapping) {
        period = min64(period + block.nodes * block.each, INT32_MAX);
        end = rest;
    }
    return *end == ')' ? period : 0;
}

/* How many of the first ranks of a pass go to the node. */
static int64_t share_of(const char *mapping, int node, int64_t ranks) {
    struct block block;
    int64_t share = 0;
    FOR_EACH_BLOCK(block, mapping) {
        int64_t position = node - block.first_node;
        if (position >= 0 && position < block.nodes)
            share += min64(block.each, max64(0, ranks - position * block.each));
        ranks = max64(0, ranks - block.nodes * block.each);
    }
    return share;
}

bool mapping_locate(const char *mapping, int size, int rank, struct mapping_place *place) {
    int64_t period = period_of(mapping);
    if (!period)
        return false;
    struct block block;
    int64_t offset = rank % period;
    int node = 0;
    FOR_EACH_BLOCK(block, mapping) {
        if (block.each && offset < block.nodes * block.each) {
            node = (int)(block.first_node + offset / block.each);
            break;
        }
        offset -= block.nodes * block.each;
    }
    int64_t per_pass = share_of(mapping, node, period);
    *place = (struct mapping_place){
        node, (int)(rank / period * per_pass + share_of(mapping, node, rank % period)),
        (int)(size / period * per_pass + share_of(mapping, node, size % period))};
    return true;
}

char *mapping_write(const struct job_run *runs, int run_count) {
    char *text = memory_allocate(sizeof OPENING + 1 + (size_t)run_count * 36);
    char *end = stpcpy(text, OPENING);
    for (int i = 0, nodes; i < run_count; i += nodes) {
        for (nodes = 1; i + nodes < run_count; nodes++)
            if (runs[i + nodes].host != runs[i].host + nodes ||
                runs[i + nodes].count != runs[i].count)
                break;
        end += sprintf(end, ",(%d,%d,%d)", runs[i].host, nodes, runs[i].count);
    }
    stpcpy(end, ")");
    return text;
}
