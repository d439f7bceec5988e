#include "job/seal.h"

#include <errno.h>
#include <sodium.h>
#include <string.h>

#include "base/memory.h"
#include "job/socket.h"

struct nonce {
    uint8_t bytes[crypto_aead_chacha20poly1305_ietf_NPUBBYTES];
};

static struct nonce nonce_of(uint64_t number, bool from_caller) {
    struct nonce nonce = {{[sizeof number] = from_caller}};
    memcpy(nonce.bytes, &number, sizeof number);
    return nonce;
}

void seal_wrap(struct seal *seal, const void *content, uint32_t size, uint8_t *record) {
    struct nonce nonce = nonce_of(seal->sent++, seal->is_caller);
    memcpy(record, &size, SEAL_HEAD);
    crypto_aead_chacha20poly1305_ietf_encrypt(record + SEAL_HEAD, NULL, content, size, record,
                                              SEAL_HEAD, NULL, nonce.bytes, seal->key);
}

bool seal_unwrap(struct seal *seal, uint8_t *record, uint32_t content_size) {
    struct nonce nonce = nonce_of(seal->received++, !seal->is_caller);
    return crypto_aead_chacha20poly1305_ietf_decrypt(
               record + SEAL_HEAD, NULL, NULL, record + SEAL_HEAD,
               content_size + SEAL_OVERHEAD - SEAL_HEAD, record, SEAL_HEAD, nonce.bytes,
               seal->key) == 0;
}

bool seal_send(struct seal *seal, int fd, const void *content, size_t size, int64_t deadline) {
    uint8_t *record = memory_allocate(size + SEAL_OVERHEAD);
    seal_wrap(seal, content, (uint32_t)size, record);
    bool sent = socket_send(fd, record, size + SEAL_OVERHEAD, deadline);
    free(record);
    return sent;
}

char *seal_receive(struct seal *seal, int fd, size_t *size, int64_t deadline) {
    uint32_t announced;
    if (!socket_receive(fd, &announced, SEAL_HEAD, deadline))
        return NULL;
    errno = EPROTO;
    if (announced > SEAL_LIMIT)
        return NULL;
    uint8_t *record = memcpy(memory_allocate(announced + SEAL_OVERHEAD), &announced, SEAL_HEAD);
    if (!socket_receive(fd, record + SEAL_HEAD, announced + SEAL_OVERHEAD - SEAL_HEAD, deadline) ||
        !seal_unwrap(seal, record, announced)) {
        free(record);
        return NULL;
    }
    *size = announced;
    record[SEAL_HEAD + announced] = '\0';
    return memmove(record, record + SEAL_HEAD, announced + 1);
}
