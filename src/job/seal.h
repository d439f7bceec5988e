/* seal.h - encrypts and authenticates the records of one connection, in order. A record is its
 * content's size in four bytes, the content, and a tag. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SEAL_KEY_SIZE = 32, SEAL_HEAD = 4, SEAL_OVERHEAD = SEAL_HEAD + 16, SEAL_LIMIT = 1 << 30 };

struct seal {
    uint8_t key[SEAL_KEY_SIZE]; /* of this connection alone */
    uint64_t sent, received;
    bool is_caller; /* the two ends differ in this */
};

/* Writes a record of size + SEAL_OVERHEAD bytes. */
void seal_wrap(struct seal *seal, const void *content, uint32_t size, uint8_t *record);

/* Decrypts a whole record in place: its content is then at SEAL_HEAD. False when it is not the
 * other end's next. */
bool seal_unwrap(struct seal *seal, uint8_t *record, uint32_t content_size);

/* The same over a socket, with the conventions of socket.h. What is received is followed by a zero
 * byte, and is the caller's to free. */
bool seal_send(struct seal *seal, int fd, const void *content, size_t size, int64_t deadline);
char *seal_receive(struct seal *seal, int fd, size_t *size, int64_t deadline);
