/* A config file, and then what the settings in it are parsed for: placement, ports, interfaces. */
#include "base/settings.h"
#include "base/memory.h"
#include "fuzz.h"
#include "job/config.h"
#include "job/network.h"
#include "job/plan.h"
#include "launch/mapping.h"

enum { THREADS = 16, RANKS = 3 };

/* Two packages of four cores of two threads. */
static struct machine *make_machine(void) {
    struct machine *machine = memory_zeroed(1, sizeof *machine + THREADS * sizeof(struct thread));
    machine->thread_count = THREADS;
    for (int i = 0; i < THREADS; i++)
        machine->threads[i] =
            (struct thread){i, {i, i / 2, i / 2, -1, i / 4, i / 8, i / 8, 0}, .is_usable = true};
    return machine;
}

static bool place_ranks(void) {
    struct policy policy;
    if (policy_read(&policy))
        return false;
    struct machine *machine = make_machine();
    struct tenant tenants[RANKS];
    struct mapping mapping = {.tenants = tenants, .count = RANKS};
    for (int rank = 0; rank < RANKS; rank++) /* the label stands in for a rankfile's cores */
        tenants[rank] = (struct tenant){
            .rank = rank, .threads = 1 + rank / 2, .slots = setting_text(SETTING_LABEL)};
    bool fits = !machine_confine(machine, &policy) && !mapping_make(&policy, machine, &mapping);
    struct cpus usable = machine_usable(machine);
    for (int rank = 0; fits && rank < RANKS; rank++)
        FUZZ_CHECK(cpus_count(&tenants[rank].cpus) && cpus_include(&usable, &tenants[rank].cpus));
    free(machine);
    return fits;
}

static bool choose_network(void) {
    static const struct network_interface interface = {
        "eth0", {.bytes = {[10] = 0xff, 0xff, 192, 0, 2, 1}, .prefix_bits = 120}};
    return !network_port_range(&(int){0}, &(int){0}) && plan_patience(1000) >= 0 &&
           !network_choose(&interface, 1, setting_text(SETTING_INTERFACES),
                           setting_text(SETTING_EXCLUDE_INTERFACES), &(struct card){.name = ""});
}

bool fuzz_read(char *bytes, size_t size) {
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        setting_preset(setting, "", "");
    fuzz_set_file(bytes, size);
    return !config_load_files() && !settings_check() && place_ranks() && choose_network();
}

void fuzz_start(void) {
    FILE *file = fopen("muster.conf", "w"); /* it is read only if it exists */
    FUZZ_CHECK(file && fclose(file) == 0);
    setenv("XDG_CONFIG_HOME", ".", true);
    FUZZ_GOOD("map-by = ppr:2:package:PE=2\nrank-by=numa:span # so\nbind-to=core:overload\r\n");
    FUZZ_GOOD("export MUSTER_BIND_TO='user:0,2+3,4-5'\nunexpected_limit=64M\nnet=tcp");
    FUZZ_GOOD("map_by=l3cache:hwtcpus:oversubscribe\ncpu_set=0:0-3;1:*\ncpus_per_rank=2");
    FUZZ_GOOD("map_by=dist:0000:3b:00.0,span\nrank_by=fill\nbind_to=hwthread:2");
    FUZZ_GOOD("map_by=rankfile:file=x\nlabel=1:0-1,3");
    FUZZ_GOOD("interfaces=ib*, 192.0.2.0/24\nexclude_interfaces=fd00::/8\nport_range=5000:5099");
    FUZZ_GOOD("meet_timeout=9223372036854775807\nexclude_interfaces=10.0.0.0/9223372036854775807");
    FUZZ_BAD("unexpected_limit=9223372036854775807K");
}
