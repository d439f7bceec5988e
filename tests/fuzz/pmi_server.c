/* What a rank says to the PMI server of mpiexec. */
#include "launch/pmi_server.h"

#include <unistd.h>

#include "agents.h"
#include "launch/agent.h"
#include "launch/pmi_store.h"

static void complete_fence(const struct message *news) {
    pmi_store_release(news);
}

static void ignore_claim(int local, int generation) {
    (void)local, (void)generation;
}

static void show_abort(int local, const struct report *report) {
    (void)local;
    report_print(report, "");
}

bool fuzz_read(char *bytes, size_t size) {
    static const struct agent_role role = {.hear = complete_fence};
    agent = (struct agent){&role, sample_job(), 1};
    pmi_server_open(1, &(struct keeper_events){.claimed = ignore_claim, .aborted = show_abort});
    FUZZ_CHECK(write(pmi_server_connect(0, 2, 0), bytes, size) == (ssize_t)size);
    struct keeper_history history = pmi_server_retire(0);
    return history.claims && !history.unfinished;
}

void fuzz_start(void) {
    fuzz_fork_for_each_input();
    FUZZ_GOOD("cmd=init pmi_version=1 pmi_subversion=1\ncmd=get_maxes\ncmd=get_appnum\n"
              "cmd=get_my_kvsname\ncmd=put kvsname=j key=k value=a b\ncmd=barrier_in\n"
              "cmd=get kvsname=j key=k\ncmd=get key=PMI_process_mapping\ncmd=get_universe_size\n"
              "mcmd=spawn\ntotspawns=1\nspawnssofar=1\nendcmd\ncmd=lookup_name\ncmd=finalize\n");
    FUZZ_GOOD(
        "cmd=init pmi_version=2\n21    cmd=fullinit;thrid=1;29    cmd=kvs-put;key=k;value=a;;b;"
        "14    cmd=kvs-fence;18    cmd=kvs-get;key=k;37    cmd=info-getnodeattr;key=k;wait=TRUE;"
        "35    cmd=info-putnodeattr;key=k;value=v;"
        "46    cmd=info-getjobattr;key=PMI_netinfo_of_task_1;13    cmd=finalize;");
    FUZZ_BAD("cmd=init pmi_version=1\ncmd=abort exitcode=3 error_msg=it is over\n");
}
