/* The words of --check's messages. */
#include "tool/check.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "boot/boot.h"

struct payload check_payload(int64_t count, const struct datatype *type) {
    struct payload payload = {0};
    if (!type)
        return payload;
    if (type->basic && type->basic->size) {
        count *= type->size / type->basic->size;
        type = type->basic;
    }
    payload.digest = digest_repeat(digest_of(type), count);
    payload.count = count;
    const char *name = datatype_name(type);
    strncpy(payload.type_name, *name ? name : "of a mixed datatype", WATCH_NAME_SIZE - 1);
    return payload;
}

const char *check_describe(const struct payload *payload) {
    return memory_format("%" PRId64 " %s (%" PRId64 " bytes)", payload->count, payload->type_name,
                         payload->digest.size);
}

const char *check_comm_name(const struct context *context) {
    const char *name = context->owner ? comm_get_name(context->owner) : "";
    return *name ? name : memory_format("a communicator of %d ranks", context->group->size);
}

void check_fail(const char *mistake, const char *cause, const char *fix) {
    boot_abort(1, memory_format("--check found %s", mistake), NULL, cause, fix);
}

static const char *describe_envelope(const struct envelope *envelope) {
    if (!envelope->context || envelope->rank == RANK_NULL)
        return "";
    return memory_format(
        " (%s, %s, on %s)",
        envelope->rank == RANK_ANY ? "any source" : memory_format("peer %d", envelope->rank),
        envelope->tag == TAG_ANY ? "any tag" : memory_format("tag %d", envelope->tag),
        check_comm_name(envelope->context));
}

void check_report_leaks(int count, const struct visit *first) {
    check_fail(
        count == 1 ? "a leaked request" : memory_format("%d leaked requests", count),
        memory_format("MPI_Finalize was called, but %s request from %s%s was never completed",
                      count == 1 ? "the" : "the oldest", first->function,
                      describe_envelope(&first->envelope)),
        "complete every request with MPI_Wait or MPI_Test, or give it to MPI_Request_free");
}
