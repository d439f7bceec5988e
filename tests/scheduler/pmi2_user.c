/* Uses libpmi2: each rank prints what the next one put, what a rank of its host put for that host,
 * and the job attribute that the argument names. */
#include <pmi2.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int spawned = 0, rank = 0, size = 1, program = 0, length = 0, found = 0, sharers = 0;
    char key[64], value[64], shared[64], attribute[PMI2_MAX_ATTRVALUE];
    if (argc != 2 || PMI2_Initialized() || PMI2_Init(&spawned, &size, &rank, &program) ||
        PMI2_Info_GetSize(&sharers))
        return 1;
    snprintf(key, sizeof key, "key%d", rank);
    snprintf(value, sizeof value, "from %d", rank);
    if ((rank % sharers == sharers - 1 && PMI2_Info_PutNodeAttr("last", value)) ||
        PMI2_Info_GetNodeAttr("last", shared, sizeof shared, &found, 1) || !found ||
        PMI2_KVS_Put(key, value) || PMI2_KVS_Fence())
        return 2;
    snprintf(key, sizeof key, "key%d", (rank + 1) % size);
    if (PMI2_KVS_Get(NULL, PMI2_ID_NULL, key, value, 3, &length) || length != -6 ||
        PMI2_KVS_Get(NULL, PMI2_ID_NULL, key, value, sizeof value, &length) || length != 6 ||
        PMI2_Info_GetJobAttr(argv[1], attribute, sizeof attribute, &found))
        return 3;
    printf("%d: %s, %s, %s\n", rank, value, shared, found ? attribute : "none");
    return PMI2_Finalize();
}
