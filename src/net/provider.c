#include "net/provider.h"

#include <string.h>

#include "base/memory.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "job/adapter.h"
#include "job/network.h"
#include "job/numa.h"
#include "net/endpoint.h"

enum { UNFIT = 1000, LEAST_MESSAGE = 1024 };

struct host {
    const struct card *card;
    struct adapter adapters[ADAPTERS_MAX]; /* the nearest first */
    int adapter_count;
};

/* Whether a name such as "tcp;ofi_rxm" or "efa_0-rdm" starts with this word. */
static bool starts_with(const char *name, const char *word) {
    return strncmp(name, word, strlen(word)) == 0 && strchr(";-:", name[strlen(word)]);
}

bool provider_is_stream(const struct fi_info *info) {
    const char *name = info->fabric_attr->prov_name;
    return starts_with(name, "tcp") || starts_with(name, "net");
}

static bool uses_sockets(const struct fi_info *info) {
    const char *name = info->fabric_attr->prov_name;
    return provider_is_stream(info) || starts_with(name, "udp") || starts_with(name, "sockets");
}

bool provider_is_software(const struct fi_info *info) {
    return uses_sockets(info) || starts_with(info->fabric_attr->prov_name, "shm");
}

/* Lower is better. Sockets may use only the addresses that the settings have put on the card. */
static int rate(const struct fi_info *info, const struct host *host) {
    uint8_t address[16];
    if (info->tx_attr->inject_size < ENDPOINT_LEAST_INJECT ||
        info->ep_attr->max_msg_size < LEAST_MESSAGE)
        return UNFIT;
    if (!uses_sockets(info)) {
        int place = 0;
        while (place < host->adapter_count &&
               !starts_with(info->domain_attr->name, host->adapters[place].name))
            place++;
        return place;
    }
    if (network_address_bytes(info->src_addr, address))
        for (int place = 0; place < (int)host->card->address_count; place++)
            if (memcmp(host->card->addresses[place].bytes, address, sizeof address) == 0)
                return ADAPTERS_MAX + 1 + place;
    return UNFIT;
}

static struct fi_info *find_best(const char *provider, uint64_t capabilities,
                                 const struct host *host) {
    struct fi_info *all = libfabric_find(provider, capabilities), *best = NULL;
    for (struct fi_info *info = all; info; info = info->next)
        if (rate(info, host) < (best ? rate(best, host) : UNFIT))
            best = info;
    best = best ? libfabric.dupinfo(best) : NULL;
    if (all)
        libfabric.freeinfo(all);
    return best;
}

/* Does without device memory, and then without RDMA, if it must. */
static struct fi_info *find_ablest(const char *provider, uint64_t wanted, const struct host *host) {
    struct fi_info *info = find_best(provider, wanted, host);
    if (!info && wanted & FI_HMEM)
        info = find_best(provider, wanted & ~FI_HMEM, host);
    return info ? info : find_best(provider, 0, host);
}

enum error provider_choose(uint64_t wanted_capabilities, struct fi_info **info) {
    struct host host = {.card = boot_card(boot_job.place.host)};
    host.adapter_count = adapters_list("", host.adapters);
    adapters_order("", host.adapters, host.adapter_count, numa_own_node(), boot_job.place.local);
    const char *names = setting_text(SETTING_OFI_PROVIDER), *filter = getenv("FI_PROVIDER");
    bool is_filtered = !*names && filter && *filter; /* libfabric then shows only those */
    if (!*names)
        names =
            is_filtered ? filter : fabric_providers(host.adapter_count ? host.adapters->fabric : 0);
    char *copy = memory_copy_text(names);
    *info = is_filtered ? find_ablest(NULL, wanted_capabilities, &host) : NULL;
    for (char *rest = copy; rest && !*info && !is_filtered;) {
        const char *name = strsep(&rest, ", ");
        if (*name)
            *info = find_ablest(name, wanted_capabilities, &host);
    }
    free(copy);
    if (*info)
        return ERROR_NONE;
    char *present = libfabric_providers();
    error_set(ERROR_OTHER,
              "name one of those in MUSTER_OFI_PROVIDER, or \"none\" for TCP; FI_LOG_LEVEL=warn "
              "makes libfabric say more",
              "libfabric has no provider \"%.64s\" that works on this host (those present: %s)",
              names, present);
    free(present);
    return ERROR_OTHER;
}
