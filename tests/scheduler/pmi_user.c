/* Uses libpmi: each rank reads what the next one put, and prints that and its host's ranks. */
#include <pmi.h>
#include <stdio.h>

int main(void) {
    int spawned = 1, rank = 0, size = 1, count = 0, ranks[64];
    char job[256], key[64], value[64];
    if (PMI_Get_rank(&rank) != PMI_ERR_INIT || PMI_Init(&spawned) || spawned ||
        PMI_Get_rank(&rank) || PMI_Get_size(&size) || PMI_KVS_Get_my_name(job, sizeof job))
        return 1;
    snprintf(key, sizeof key, "key%d", rank);
    snprintf(value, sizeof value, "from-%d", rank);
    if (PMI_KVS_Put(job, "a b", value) != PMI_ERR_INVALID_KEY || PMI_KVS_Put(job, key, value) ||
        PMI_KVS_Commit(job) || PMI_Barrier())
        return 2;
    snprintf(key, sizeof key, "key%d", (rank + 1) % size);
    if (PMI_KVS_Get(job, "absent", value, sizeof value) != PMI_FAIL ||
        PMI_KVS_Get(job, key, value, 3) != PMI_ERR_INVALID_LENGTH ||
        PMI_KVS_Get(job, key, value, sizeof value) || PMI_Get_clique_size(&count) ||
        PMI_Get_clique_ranks(ranks, 64))
        return 3;
    printf("%d of %d got %s among %d to %d\n", rank, size, value, ranks[0], ranks[count - 1]);
    return PMI_Finalize();
}
