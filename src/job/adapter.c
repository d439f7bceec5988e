#include "job/adapter.h"

#include <glob.h>
#include <limits.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/kernel_file.h"
#include "base/settings.h"

enum { TEXT_SIZE = 1024, FAR_AWAY = 1000 };

static const struct {
    const char *name, *providers;
} fabrics[FABRIC_DEMANDED] = {
    [FABRIC_NONE] = {"none", "tcp"},
    [FABRIC_ROCE] = {"RDMA over Ethernet", "verbs,psm3"},
    [FABRIC_OMNI_PATH] = {"Omni-Path", "psm2,opx,verbs"},
    [FABRIC_INFINIBAND] = {"InfiniBand", "verbs,psm3"},
    [FABRIC_EFA] = {"EFA", "efa"},
    [FABRIC_SLINGSHOT] = {"Slingshot", "cxi"},
};

void adapters_print(FILE *stream, const struct adapter *adapters, int count) {
    fprintf(stream, "%s (", fabrics[adapters->fabric].name);
    for (int i = 0; i < count; i++)
        fprintf(stream, "%s%s", adapters[i].name, i + 1 < count ? ", " : ")");
}

const char *fabric_providers(enum fabric fabric) {
    return fabrics[fabric].providers;
}

/* A file that cannot be read is empty. */
static const char *read_text(const char *folder, const char *name, char text[TEXT_SIZE]) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    kernel_file_read(path, text, TEXT_SIZE);
    return text;
}

static int read_number(const char *folder, const char *name, int fallback) {
    char text[TEXT_SIZE];
    return *read_text(folder, name, text) ? (int)strtol(text, NULL, 10) : fallback;
}

/* The paths that match, in order. The caller calls globfree. */
static glob_t find(const char *folder, const char *pattern) {
    char path[PATH_MAX];
    glob_t found = {0};
    snprintf(path, sizeof path, "%s/%s", folder, pattern);
    glob(path, 0, NULL, &found);
    return found;
}

/* An adapter with no driver behind it is made in software, and is slower than TCP. */
static enum fabric fabric_of_port(const char *folder, const char *port) {
    char text[TEXT_SIZE];
    if (!strstr(read_text(port, "state", text), ": ACTIVE"))
        return FABRIC_NONE;
    const char *driver = strstr(read_text(folder, "device/uevent", text), "DRIVER=");
    if (!driver)
        return FABRIC_NONE;
    if (strstr(driver, "=efa\n"))
        return FABRIC_EFA;
    if (strstr(driver, "=hfi1\n"))
        return FABRIC_OMNI_PATH;
    return strstr(read_text(port, "link_layer", text), "InfiniBand") ? FABRIC_INFINIBAND
                                                                     : FABRIC_ROCE;
}

static int compare_worth(const struct adapter *one, const struct adapter *other) {
    return one->fabric != other->fabric ? (int)one->fabric - (int)other->fabric
                                        : one->gigabits - other->gigabits;
}

static struct adapter describe(const char *folder) {
    struct adapter adapter = {.node = read_number(folder, "device/numa_node", -1)};
    snprintf(adapter.name, sizeof adapter.name, "%s", strrchr(folder, '/') + 1);
    if (strstr(folder, "/class/cxi/")) {
        adapter.fabric = FABRIC_SLINGSHOT;
        return adapter;
    }
    glob_t ports = find(folder, "ports/*");
    for (size_t i = 0; i < ports.gl_pathc; i++) {
        struct adapter port = adapter;
        port.fabric = fabric_of_port(folder, ports.gl_pathv[i]);
        port.gigabits = read_number(ports.gl_pathv[i], "rate", 0);
        if (compare_worth(&port, &adapter) > 0)
            adapter = port;
    }
    globfree(&ports);
    return adapter;
}

/* A container shows the host's adapters even where it has not been given their devices. */
static bool has_any(const char *root, const char *pattern) {
    glob_t found = find(root, pattern);
    bool any = found.gl_pathc > 0;
    globfree(&found);
    return any;
}

int adapters_list(const char *root, struct adapter adapters[ADAPTERS_MAX]) {
    static const struct {
        const char *folders, *devices;
    } kinds[] = {{"sys/class/cxi/cxi*", "dev/cxi*"},
                 {"sys/class/infiniband/*", "dev/infiniband/*"}};
    int count = 0;
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        glob_t folders = find(root, kinds[kind].folders);
        bool is_usable = folders.gl_pathc && has_any(root, kinds[kind].devices);
        for (size_t i = 0; is_usable && i < folders.gl_pathc; i++) {
            struct adapter adapter = describe(folders.gl_pathv[i]);
            int worth = count ? compare_worth(&adapter, adapters) : 0;
            if (worth > 0)
                count = 0;
            if (adapter.fabric && worth >= 0 && count < ADAPTERS_MAX)
                adapters[count++] = adapter;
        }
        globfree(&folders);
    }
    return count;
}

static int distance(const char *root, int from, int to) {
    char name[64], text[TEXT_SIZE], *rest = text;
    if (from < 0 || to < 0)
        return FAR_AWAY;
    snprintf(name, sizeof name, "sys/devices/system/node/node%d/distance", from);
    read_text(root, name, text);
    long found = 0;
    for (int node = 0; node <= to; node++)
        found = strtol(rest, &rest, 10);
    return from == to ? 0 : found ? (int)found : FAR_AWAY;
}

static void move_forward(struct adapter *adapters, int from, int to) {
    struct adapter moved = adapters[from];
    memmove(adapters + to + 1, adapters + to, (size_t)(from - to) * sizeof moved);
    adapters[to] = moved;
}

void adapters_order(const char *root, struct adapter *adapters, int count, int node, int turn) {
    int distances[ADAPTERS_MAX], equals = 1;
    for (int i = 0; i < count; i++) {
        int own = distance(root, node, adapters[i].node), place = i;
        for (; place > 0 && distances[place - 1] > own; place--)
            distances[place] = distances[place - 1];
        distances[place] = own;
        move_forward(adapters, i, place);
    }
    while (equals < count && distances[equals] == distances[0])
        equals++;
    if (count)
        move_forward(adapters, turn % equals, 0);
}

bool fabric_is_demanded(void) {
    return strcasecmp(setting_text(SETTING_NET), "ofi") == 0 || *setting_text(SETTING_OFI_PROVIDER);
}

void adapters_offer(struct card *card, bool one_host) {
    struct adapter adapters[ADAPTERS_MAX];
    const char *net = setting_text(SETTING_NET);
    if (strcasecmp(net, "tcp") == 0 || strcasecmp(setting_text(SETTING_OFI_PROVIDER), "none") == 0)
        return;
    if (fabric_is_demanded()) {
        card->fabric = !one_host || strcasecmp(net, "ofi") == 0 ? FABRIC_DEMANDED : FABRIC_NONE;
    } else if (!one_host && adapters_list("", adapters)) {
        card->lacks_locked_memory = locked_memory_raise() < ADAPTER_LEAST_LOCKED_BYTES;
        card->fabric = card->lacks_locked_memory ? FABRIC_NONE : adapters->fabric;
    }
}

static bool may_lock_anything(void) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    return syscall(SYS_capget, &header, sets) == 0 && sets->effective & CAP_TO_MASK(CAP_IPC_LOCK);
}

int64_t locked_memory_raise(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (limit.rlim_cur != limit.rlim_max)
        setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    return limit.rlim_max == RLIM_INFINITY || may_lock_anything() ? INT64_MAX
                                                                  : (int64_t)limit.rlim_max;
}
