/* roster.h - makes an intercommunicator of two groups that may never have heard of each other.
 *
 * On each side the members give their calling cards to a root, which makes a roster of them. The
 * two roots swap rosters by some courier: a port, a socket, or messages. Each passes on to its own
 * side what it got, or why it failed. */
#pragma once

#include "comm/comm.h"

/* Plain bytes. The sites follow it, and then the members. */
struct roster {
    char version[16];
    uint64_t id; /* proposed for the new context; the lower of the two is taken */
    int32_t size, site_count;
};

size_t roster_bytes(const struct roster *roster);

/* Given the head of a roster that has arrived, returns it with room for the rest, on the heap.
 * NULL when it is none that this library could have made. */
struct roster *roster_begin(const struct roster *head);

/* Learns how to reach the members. Returns a reference to their group. */
struct group *roster_admit(const struct roster *roster);

/* Runs at the root. On success, *theirs is the caller's to free. */
typedef enum error roster_courier(void *argument, const struct roster *own, struct roster **theirs);

/* Collective over local, whose members all succeed or all fail. */
enum error roster_meet(struct context *local, int root, roster_courier *courier, void *argument,
                       struct errhandler *handler, struct comm **result);
