/* What a PMI server answers a rank, and the lists of ranks that launchers give. */
#include "boot/pmi_client.h"

#include <unistd.h>

#include "boot/launcher.h"
#include "fuzz.h"

enum { SIZE = 7, RANK = 4, SERVER_FD = 100 };

/* The two readers of a mapping must agree. */
static bool read_mapping(const char *mapping) {
    struct mapping_place place;
    struct roster roster = {0};
    if (!mapping_locate(mapping, SIZE, RANK, &place))
        return false;
    roster_add_mapping(&roster, mapping, SIZE);
    const struct job_run *run = roster.runs;
    while (run->first_rank + run->count <= RANK)
        run++;
    FUZZ_CHECK(roster.size == SIZE && place.local == run->first_local + RANK - run->first_rank);
    FUZZ_CHECK(place.local < place.local_count && place.local_count <= roster.max_local_count);
    roster_clear(&roster);
    return true;
}

static bool talk(const char *answers, size_t size) {
    struct pmi_client client = {0};
    const char *value = NULL;
    int fd = fuzz_socket(answers, size);
    dup2(fd, SERVER_FD);
    close(fd);
    bool went_well = !pmi_open(&client, strstr(answers, "pmi_version=1") ? 1 : 0) &&
                     !pmi_get_attribute(&client, PMI_MAPPING_KEY, &value) && value &&
                     read_mapping(value) && !pmi_put(&client, "k", "a;b c") &&
                     !pmi_fence(&client) && pmi_universe_size(&client) >= 0;
    pmi_close(&client);
    return went_well;
}

bool fuzz_read(char *bytes, size_t size) {
    char *marks[SIZE];
    task_mark_ranks(bytes, SIZE, marks, bytes);
    return task_place_among(&(struct task){.rank = RANK, .size = SIZE}, bytes) ||
           read_mapping(bytes) || talk(bytes, size);
}

void fuzz_start(void) {
    setenv("PMI_FD", PMI_NUMBER(SERVER_FD), true);
    setenv("PMI_RANK", PMI_NUMBER(RANK), true);
    setenv("PMI_SIZE", PMI_NUMBER(SIZE), true);
    FUZZ_GOOD("0,3-5");
    FUZZ_BAD("4-2000000000");
    FUZZ_GOOD("(vector,(0,2,2),(1,0,5),(0,1,1))");
    FUZZ_GOOD("cmd=response_to_init pmi_version=1\n"
              "cmd=maxes keylen_max=64 vallen_max=1024\ncmd=appnum appnum=0\n"
              "cmd=my_kvsname kvsname=a b\ncmd=get_result rc=0 value=(vector,(0,2,4)) found=TRUE\n"
              "cmd=put_result rc=0\ncmd=barrier_out\ncmd=universe_size size=9\n");
    FUZZ_GOOD("cmd=response_to_init pmi_version=2\n29    cmd=r;rank=4;size=7;appnum=1;"
              "17    cmd=r;jobid=a;;b;40    cmd=r;found=TRUE;value=(vector,(0,2,4));"
              "6     cmd=r;6     cmd=r;14    cmd=r;value=9;");
}
