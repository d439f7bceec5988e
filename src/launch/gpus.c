#include "launch/gpus.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "job/hwloc_calls.h"
#include "launch/device.h"

enum { NVIDIA = 0x10de, DISPLAY_CLASS = 3 };

/* ---- Finding ---- */

static bool may_open(int minor) {
    char path[32];
    snprintf(path, sizeof path, "/dev/nvidia%d", minor);
    return access(path, R_OK | W_OK) == 0;
}

/* CUDA does not count the GPUs that a container or a scheduler's cgroup keeps from us. */
static bool is_ours(const struct hwloc_pcidev_attr_s *pci) {
    char text[128];
    snprintf(text, sizeof text, "/proc/driver/nvidia/gpus/%04x:%02x:%02x.%x/information",
             pci->domain, pci->bus, pci->dev, pci->func);
    FILE *file = fopen(text, "re");
    if (!file)
        return false;
    static const char label[] = "Device Minor:";
    int minor = -1;
    while (fgets(text, sizeof text, file))
        if (strncmp(text, label, strlen(label)) == 0)
            minor = (int)strtol(text + strlen(label), NULL, 10);
    fclose(file);
    /* The first program to use CUDA makes the device files. */
    return access("/dev/nvidiactl", F_OK) != 0 || may_open(minor);
}

static uint64_t address_of(hwloc_obj_t device) {
    const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
    return (uint64_t)pci->domain << 24 | pci->bus << 16 | pci->dev << 8 | pci->func;
}

static int compare_addresses(const void *left, const void *right) {
    uint64_t one = address_of(*(const hwloc_obj_t *)left);
    uint64_t two = address_of(*(const hwloc_obj_t *)right);
    return (one > two) - (one < two);
}

void gpus_find(hwloc_topology_t topology, struct machine *machine) {
    bool is_here = hwloc.topology_is_thissystem(topology);
    hwloc_obj_t found[MACHINE_GPUS];
    int count = 0;
    for (hwloc_obj_t device = hwloc_calls_first(topology, HWLOC_OBJ_PCI_DEVICE);
         device && count < MACHINE_GPUS; device = device->next_cousin) {
        const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
        if (pci->vendor_id == NVIDIA && pci->class_id >> 8 == DISPLAY_CLASS &&
            (!is_here || is_ours(pci)))
            found[count++] = device;
    }
    qsort((void *)found, (size_t)count, sizeof(hwloc_obj_t), compare_addresses);
    for (int gpu = 0; gpu < count; gpu++)
        for (int i = 0; i < machine->thread_count; i++)
            machine->threads[i].gpu_distances[gpu] =
                device_distance(topology, found[gpu], machine->threads[i].cpu);
    machine->gpu_count = count;
    /* A sandbox may hide the PCI bus. Its GPUs are then all equally near. */
    for (int minor = 0; is_here && !count && minor < MACHINE_GPUS; minor++)
        machine->gpu_count += may_open(minor);
}

/* ---- Assigning ---- */

/* One that a rank may be given. */
struct choice {
    char name[64];
    int number; /* in the machine; -1 for one that is named by its UUID */
    int load;
};

struct dealing {
    struct choice choices[MACHINE_GPUS];
    int count, fair_load;
    int *distances;  /* for each rank, to each choice */
    uint64_t *given; /* for each rank, a bit for each choice */
};

/* As CUDA reads the variable: the list ends at the first entry that names no GPU. */
static void list_choices(struct dealing *dealing, const char *visible, int gpu_count) {
    for (; !visible && dealing->count < gpu_count; dealing->count++) {
        struct choice *choice = &dealing->choices[dealing->count];
        choice->number = dealing->count;
        snprintf(choice->name, sizeof choice->name, "%d", choice->number);
    }
    for (const char *next = visible; next && dealing->count < MACHINE_GPUS; dealing->count++) {
        struct choice *choice = &dealing->choices[dealing->count];
        next += strspn(next, ", ");
        int length = (int)strcspn(next, ", ");
        bool is_uuid = strncmp(next, "GPU-", 4) == 0 || strncmp(next, "MIG-", 4) == 0;
        long number = isdigit((unsigned char)*next) ? strtol(next, NULL, 10) : gpu_count;
        if (!is_uuid && number >= gpu_count)
            return;
        choice->number = is_uuid ? -1 : (int)number;
        snprintf(choice->name, sizeof choice->name, "%.*s", length, next);
        next += length;
    }
}

static int distance_between(const struct machine *machine, const struct cpus *cpus, int gpu) {
    int least = UINT16_MAX;
    for (const struct thread *thread = machine->threads; thread < machine_end(machine); thread++)
        if (gpu >= 0 && cpus_have(cpus, thread->cpu))
            least = (int)min64(least, thread->gpu_distances[gpu]);
    return least;
}

/* Of all ranks that lack one, serves that with the best choice, so that no rank takes a GPU that is
 * nearer to another. The best is within its fair load, then the nearest, then the least loaded. */
static void deal_one(struct dealing *dealing, int rank_count, int per_rank) {
    int64_t best = INT64_MAX;
    int taker = 0, taken = 0;
    for (int rank = 0; rank < rank_count; rank++) {
        if (__builtin_popcountll(dealing->given[rank]) == per_rank)
            continue;
        for (int i = 0; i < dealing->count; i++) {
            int load = dealing->choices[i].load;
            int64_t cost = (int64_t)(load >= dealing->fair_load) << 48 |
                           (int64_t)dealing->distances[rank * dealing->count + i] << 32 | load;
            if (cost < best && !(dealing->given[rank] >> i & 1))
                best = cost, taker = rank, taken = i;
        }
    }
    dealing->given[taker] |= UINT64_C(1) << taken;
    dealing->choices[taken].load++;
}

static char *name_all(const struct dealing *dealing, uint64_t given) {
    char text[sizeof dealing->choices], *end = text;
    for (int i = 0; i < dealing->count; i++)
        if (given >> i & 1)
            end = stpcpy(stpcpy(end, end == text ? "" : ","), dealing->choices[i].name);
    return memory_copy_text(text);
}

static enum error refuse(int per_rank, int count, const char *visible) {
    return error_set(ERROR_ARG, "ask for fewer; `nvidia-smi -L` lists what a host has",
                     "--gpus-per-rank asks for %d, but the job has %d NVIDIA GPU%s there%s%.200s",
                     per_rank, count, count == 1 ? "" : "s",
                     visible ? ", with CUDA_VISIBLE_DEVICES=" : "", visible ? visible : "");
}

enum error gpus_assign(int per_rank, const struct machine *machine, struct mapping *mapping) {
    struct dealing dealing = {0};
    list_choices(&dealing, mapping->visible_gpus, machine->gpu_count);
    if (!dealing.count || per_rank > dealing.count)
        return refuse(per_rank, dealing.count, mapping->visible_gpus);
    dealing.fair_load = (int)divide_up((int64_t)mapping->count * per_rank, dealing.count);
    dealing.distances = memory_zeroed((size_t)mapping->count * dealing.count, sizeof(int));
    dealing.given = memory_zeroed((size_t)mapping->count, sizeof *dealing.given);
    for (int rank = 0; rank < mapping->count; rank++)
        for (int i = 0; i < dealing.count; i++)
            dealing.distances[rank * dealing.count + i] =
                distance_between(machine, &mapping->tenants[rank].cpus, dealing.choices[i].number);
    for (int i = 0; i < mapping->count * per_rank; i++)
        deal_one(&dealing, mapping->count, per_rank);
    for (int rank = 0; rank < mapping->count; rank++)
        mapping->tenants[rank].gpus = name_all(&dealing, dealing.given[rank]);
    free(dealing.distances);
    free(dealing.given);
    return ERROR_NONE;
}
