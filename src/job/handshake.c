#include "job/handshake.h"

#include <errno.h>
#include <sodium.h>
#include <string.h>
#include <sys/random.h>

/* Each tag covers all that was said before it. Their lengths differ, so none can pass for another.
 */
static void sign(const struct handshake *handshake, const struct job_plan *plan, uint8_t *tag) {
    const uint8_t *said = (const uint8_t *)handshake;
    crypto_auth_hmacsha256(tag, said, (size_t)(tag - said), plan->secret);
}

static bool is_signed(const struct handshake *handshake, const struct job_plan *plan,
                      const uint8_t *tag) {
    const uint8_t *said = (const uint8_t *)handshake;
    return crypto_auth_hmacsha256_verify(tag, said, (size_t)(tag - said), plan->secret) == 0;
}

void handshake_draw(void *bytes, size_t size) {
    if (getrandom(bytes, size, 0) != (ssize_t)size)
        error_fatal(NULL, "the kernel gave no random bytes: %s", strerror(errno));
}

void handshake_make_hello(struct handshake *handshake, const struct job_plan *plan, int from,
                          int to, bool insisting) {
    handshake->hello = (struct handshake_hello){.job = plan->id,
                                                .generation = plan->generation,
                                                .from = from,
                                                .to = to,
                                                .insisting = insisting};
    handshake_draw(handshake->hello.nonce, HANDSHAKE_NONCE);
    sign(handshake, plan, handshake->hello.tag);
}

void handshake_make_answer(struct handshake *handshake, const struct job_plan *plan,
                           enum handshake_verdict verdict) {
    handshake->answer.verdict = verdict;
    handshake_draw(handshake->answer.nonce, HANDSHAKE_NONCE);
    sign(handshake, plan, handshake->answer.tag);
}

void handshake_make_proof(struct handshake *handshake, const struct job_plan *plan) {
    sign(handshake, plan, handshake->proof.tag);
}

bool handshake_check_hello(const struct handshake *handshake, const struct job_plan *plan,
                           int self) {
    const struct handshake_hello *hello = &handshake->hello;
    return is_signed(handshake, plan, hello->tag) && hello->to == self && hello->from != self &&
           hello->from >= 0 && hello->from < plan->size;
}

bool handshake_check_answer(const struct handshake *handshake, const struct job_plan *plan) {
    return is_signed(handshake, plan, handshake->answer.tag);
}

bool handshake_check_proof(const struct handshake *handshake, const struct job_plan *plan) {
    return is_signed(handshake, plan, handshake->proof.tag);
}
