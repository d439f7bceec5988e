#include "net/route.h"

#include <stdbool.h>
#include <string.h>

#include "base/numbers.h"

enum { OUR_OWN = -1, ROUTED = 0 };

static bool on_one_network(const struct card_address *ours, const struct card_address *theirs) {
    int whole = ours->prefix_bits / 8, rest = ours->prefix_bits % 8;
    return memcmp(ours->bytes, theirs->bytes, (size_t)whole) == 0 &&
           (!rest || (ours->bytes[whole] ^ theirs->bytes[whole]) >> (8 - rest) == 0);
}

static int64_t promise_of(const struct card *from, const struct card_address *theirs) {
    int64_t promise = ROUTED;
    for (uint32_t i = 0; i < from->address_count; i++) {
        const struct card_address *ours = &from->addresses[i];
        if (memcmp(ours->bytes, theirs->bytes, sizeof ours->bytes) == 0)
            return OUR_OWN;
        if (on_one_network(ours, theirs))
            promise = max64(promise, 1 + min64(ours->megabits, theirs->megabits));
    }
    return promise;
}

int route_order(const struct card *from, const struct card *to, int order[CARD_ADDRESSES]) {
    int64_t promises[CARD_ADDRESSES];
    int count = (int)min64(to->address_count, CARD_ADDRESSES);
    for (int i = 0; i < count; i++) {
        int place = i;
        promises[i] = promise_of(from, &to->addresses[i]);
        for (; place > 0 && promises[order[place - 1]] < promises[i]; place--)
            order[place] = order[place - 1];
        order[place] = i;
    }
    return count;
}
