/* All that mpiexec reads before it starts a job: options, and the variables of schedulers and other
 * MPIs. An input is lines of variables, an empty line, the arguments, a form feed, and a file. */
#include <event2/buffer.h>
#include <unistd.h>

#include "fuzz.h"

int run_mpiexec(int argument_count, char **arguments);
#define main run_mpiexec
#include "launch/mpiexec_main.c" // NOLINT(bugprone-suspicious-include)

_Noreturn void __wrap_root_run(const struct description *job, int own_host, int timeout);

/* An agent must accept whatever job mpiexec does. */
void __wrap_root_run(const struct description *job, int own_host, int timeout) {
    struct evbuffer *bytes = evbuffer_new();
    description_write(job, bytes);
    FUZZ_CHECK(description_read(evbuffer_pullup(bytes, -1), evbuffer_get_length(bytes),
                                &(struct description){0}));
    FUZZ_CHECK(own_host < job->hosts.count && timeout >= 0);
    _exit(0);
}

static bool may_be_set(const char *entry) {
    static const char *const openings[] = {"SLURM",   "PBS_", "LSB_", "PE_",    "_CONDOR_",
                                           "MUSTER_", "MPI",  "OMP",  "I_MPI_", "HYDRA_"};
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (strncmp(entry, openings[i], strlen(openings[i])) == 0)
            return strchr(entry, '=');
    return false;
}

bool fuzz_read(char *bytes, size_t size) {
    struct words arguments = {0};
    char *file = bytes, *rest = strsep(&file, "\f");
    if (file)
        fuzz_set_file(file, size - (size_t)(file - bytes));
    for (char *entry; (entry = strsep(&rest, "\n")) && *entry;)
        if (may_be_set(entry))
            putenv(entry);
    words_add_all(&arguments, (char *[]){"mpiexec", "--envnone", NULL}); /* never an agent */
    for (char *word; (word = strsep(&rest, " "));)
        words_add(&arguments, word);
    return run_mpiexec(arguments.count, arguments.items) == 0;
}

void fuzz_start(void) {
    fuzz_fork_for_each_input();
    FUZZ_GOOD("\n-n 4 --host a:2,b -x A=1 -genv B 2 -wdir w ./a x : -np=2 --ppn 1 -- ./b");
    FUZZ_GOOD("\n-f h --map-by node --stdin 1 --timeout 5 --set net=tcp -l ./a\fa:2\nb slots=3");
    FUZZ_GOOD("\n--mca btl tcp,self --mca oob_tcp_if_include eth0 -envlist A,B --app f\f-n 2 a\nb");
    FUZZ_GOOD("\n-H a,b --rankfile r ./a\frank 0=a slot=0\nrank 1=+n1 slot=1");
    FUZZ_GOOD("MUSTER_TOPOLOGY=package:2 core:2 pu:2\nOMP_NUM_THREADS=2\n\n"
              "--dry-run --report-bindings --map-by ppr:1:package -H a,b ./a");
    FUZZ_GOOD("I_MPI_PIN_DOMAIN=socket\nOMPI_MCA_btl_tcp_port_min_v4=5000\nHYDRA_IFACE=lo\n\n./a");
    FUZZ_GOOD("SLURM_JOB_ID=1\nSLURM_JOB_NODELIST=n[1-3],m\nSLURM_JOB_CPUS_PER_NODE=4(x3),2\n"
              "SLURM_TASKS_PER_NODE=2(x4)\nSLURMD_NODENAME=n1\n\n./a");
    FUZZ_GOOD("PBS_NODEFILE=f\n\n./a\fa\na\nb\n");
    FUZZ_GOOD("LSB_MCPU_HOSTS=a 4 b 2\n\n./a");
    FUZZ_GOOD("LSB_HOSTS=a a b\n\n./a");
    FUZZ_GOOD("PE_HOSTFILE=f\n\n./a\fa 4 all.q@a UNDEFINED\r\nb 2 all.q@b UNDEFINED\r\n");
    FUZZ_GOOD(CONDOR_SIGN "=spool\n_CONDOR_NPROCS=1\n_CONDOR_JOB_AD=f\n\n./a\fRequestCpus = 2\n");
    FUZZ_BAD("\n-n 2000000000 ./a");
    FUZZ_BAD("\n-n 4000 ./a");
    FUZZ_BAD("SLURM_JOB_ID=1\nSLURM_JOB_NODELIST=n[1-9999999]\nSLURM_TASKS_PER_NODE=1\n\n./a");
    FUZZ_BAD("MUSTER_TOPOLOGY=core:100000 pu:100000\n\n--dry-run ./a");
}
