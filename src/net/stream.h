/* stream.h - packets as bytes on a proven connection. Short ones are gathered into one write and
 * cut from one read; long ones go straight between the user's buffer and the socket. */
#pragma once

#include "net/connection.h"

enum { STREAM_STAGE = 128 << 10 };

/* Each returns the bytes that it moved: 0 when the socket would block, and -1 with errno set when
 * the connection has ended. */
int64_t stream_write(struct peer *peer);
int64_t stream_read(struct connection *connection, packet_handler *handler);

/* Hands out the packets in some bytes, and returns how many are left of one that was cut off. */
int64_t stream_cut(struct peer *peer, const char *bytes, int64_t length, packet_handler *handler);

/* Over all connections, since the start. */
extern uint64_t stream_bytes_written, stream_bytes_read;
