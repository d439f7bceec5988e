/* port.h - where the roots of two groups meet to swap rosters: a listening socket with its own key.
 *
 * After the handshake of job/handshake.h, the client sends its roster, the server sends its own,
 * and the client confirms with one byte. So a client can give up at any time before that byte, and
 * the server then waits for the next one. Until the server accepts, the kernel queues the clients.
 */
#pragma once

#include "comm/dialogue.h"
#include "comm/port_name.h"

enum error port_open(char name[JOB_PORT_NAME_SIZE]);
enum error port_close(const char *name);

/* The server's side. It also gives up, with ERROR_PENDING and no cause, when interruption turns
 * readable; that may be -1. */
enum error port_answer(const char *name, int interruption, int64_t deadline,
                       const struct roster *own, struct roster **theirs);

/* The client's side. */
enum error port_call(const char *name, int64_t deadline, const struct roster *own,
                     struct roster **theirs);
