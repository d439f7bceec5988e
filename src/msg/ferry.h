/* ferry.h - carries the data of an offer from or to device memory, while the caller goes on.
 *
 * On one host, a receiver on a device copies straight from the sender's memory, through CUDA IPC,
 * and sends a RECEIPT. Otherwise it accepts as usual, and each side that is on a device stages the
 * segments in pinned rooms: the device copies one while the transport carries another. */
#pragma once

#include "gpu/place.h"
#include "msg/receive.h"

/* Marks an offer's address as a device's. */
#define FERRY_ON_DEVICE (UINT64_C(1) << 63)

/* The address with which to offer data on a device to a peer on this host, or 0. It may send the
 * peer a packet first. */
uint64_t ferry_offer(struct peer *peer, const struct buffer *data);

/* For a receive that is about to accept on this host, if either side is on a device. True: the data
 * is on its way without the sender. False: accept; the inflow's address is 0 unless it may still be
 * read. */
bool ferry_pull(struct receive *receive);

/* The data of an accepted offer, on a device. */
struct cargo {
    struct peer *peer;
    uint64_t receive_ticket;
    struct buffer data;
    int64_t wanted;
    void (*finished)(void *owner); /* never during ferry_send */
    void *owner;
};

void ferry_send(const struct cargo *cargo);

/* The sink for the next segment of a receive on a device. */
struct sink ferry_sink(struct receive *receive, int64_t position, int64_t length);

/* Tells a process of this host about an allocation, as gpu/ipc.h describes. */
bool ferry_export(const struct gpu_place *place, int process);
void ferry_on_notice(struct peer *peer, const void *payload);

/* Whether a device is copying. Nobody rings when it has finished. */
bool ferry_is_busy(void);

/* Lets the copies into the program's memory end, and closes what is mapped of other processes. */
void ferry_pause(void);
