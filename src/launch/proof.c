#include "launch/proof.h"

static bool is_standstill(struct proof *proof) {
    struct tally sum = {0};
    for (int host = 0; host < proof->host_count; host++) {
        const struct tally *tally = &proof->tallies[host];
        if (tally->generation != proof->tallies[0].generation)
            return false;
        sum.balance.bytes += tally->balance.bytes;
        sum.balance.slots += tally->balance.slots;
        sum.doubts |= tally->doubts;
        sum.waiting += tally->waiting;
    }
    proof->doubts = sum.doubts;
    return sum.waiting && !sum.balance.bytes && !sum.balance.slots;
}

enum proof_step proof_hear(struct proof *proof, int host, const struct tally *tally) {
    struct tally before = proof->tallies[host];
    proof->tallies[host] = *tally;
    proof->still_hosts += (tally->epochs != 0) - (before.epochs != 0);
    if (tally->epochs != before.epochs || tally->generation != before.generation)
        proof->is_asking = false;
    if (proof->is_asking) {
        bool answers = tally->round == proof->round && before.round != proof->round;
        return answers && ++proof->answered_hosts == proof->host_count ? PROOF_COMPLETE
                                                                       : PROOF_OPEN;
    }
    if (proof->still_hosts < proof->host_count || !is_standstill(proof))
        return PROOF_OPEN;
    proof->is_asking = true;
    proof->answered_hosts = 0;
    proof->round++;
    return PROOF_ASK;
}
