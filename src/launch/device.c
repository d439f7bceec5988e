#include "launch/device.h"

#include <stdio.h>
#include <string.h>

#include "base/compiler.h"
#include "base/numbers.h"
#include "base/spelling.h"
#include "job/hwloc_calls.h"

enum { NAMES_SIZE = 256, SAME_PACKAGE = 1, ELSEWHERE = 2 };

/* In the order in which "auto" looks for a card. */
static const hwloc_obj_osdev_type_t kinds[] = {HWLOC_OBJ_OSDEV_OPENFABRICS, HWLOC_OBJ_OSDEV_NETWORK,
                                               HWLOC_OBJ_OSDEV_COPROC, HWLOC_OBJ_OSDEV_GPU};

static const struct hwloc_pcidev_attr_s *address_of(hwloc_obj_t device) {
    return device->parent->type == HWLOC_OBJ_PCI_DEVICE ? &device->parent->attr->pcidev : NULL;
}

/* The ports of a card are functions of one PCI device. */
static bool share_card(hwloc_obj_t device, hwloc_obj_t other) {
    const struct hwloc_pcidev_attr_s *one = address_of(device), *two = address_of(other);
    return one && two && one->domain == two->domain && one->bus == two->bus && one->dev == two->dev;
}

/* A port may follow the name, as in mlx5_0:1, and an address may lack its domain. */
static bool is_called(hwloc_obj_t device, const char *name) {
    const struct hwloc_pcidev_attr_s *pci = address_of(device);
    char address[32] = "";
    size_t length = strlen(device->name);
    if (pci)
        snprintf(address, sizeof address, "%04x:%02x:%02x.%x", pci->domain, pci->bus, pci->dev,
                 pci->func);
    return (strncasecmp(name, device->name, length) == 0 && strchr(":", name[length])) ||
           (pci && (strcasecmp(name, address) == 0 || strcasecmp(name, address + 5) == 0));
}

static hwloc_obj_t next_of_kind(hwloc_topology_t topology, hwloc_obj_t device, size_t kind) {
    device = device ? device->next_cousin : hwloc_calls_first(topology, HWLOC_OBJ_OS_DEVICE);
    while (device && (device->attr->osdev.type != kinds[kind] || !device->name))
        device = device->next_cousin;
    return device;
}

static void add_name(char names[NAMES_SIZE], hwloc_obj_t device) {
    size_t length = strlen(names);
    snprintf(names + length, NAMES_SIZE - length, "%s%s", length ? ", " : "", device->name);
}

static hwloc_obj_t find_only_card(hwloc_topology_t topology) {
    char names[NAMES_SIZE] = "";
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        hwloc_obj_t first = next_of_kind(topology, NULL, kind);
        bool is_alone = true;
        for (hwloc_obj_t device = first; device; device = next_of_kind(topology, device, kind)) {
            is_alone &= device == first || share_card(device, first);
            add_name(names, device);
        }
        if (!is_alone) {
            error_set(ERROR_ARG, NULL, "dist:auto needs one card, but the host has several: %s",
                      names);
            return NULL;
        }
        if (first)
            return first;
    }
    error_set(ERROR_ARG, NULL, "dist:auto needs a network card or GPU, but the host has none");
    return NULL;
}

static hwloc_obj_t find_named(hwloc_topology_t topology, const char *name) {
    char names[NAMES_SIZE] = "";
    struct spelling spelling = {.word = name};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (hwloc_obj_t device = NULL; (device = next_of_kind(topology, device, kind));) {
            if (is_called(device, name))
                return device;
            spelling_try(&spelling, device->name);
            add_name(names, device);
        }
    if (*names)
        error_set(ERROR_ARG, NULL, "there is no device %.64s; the nearest is %s (the host has %s)",
                  name, spelling.nearest, names);
    else
        error_set(ERROR_ARG, NULL, "there is no device %.64s: the host has no network card or GPU",
                  name);
    return NULL;
}

/* The least latency from a NUMA node near the device to that of a CPU. */
static int64_t latency(const struct hwloc_distances_s *matrix, hwloc_const_cpuset_t near, int cpu) {
    int64_t least = UINT16_MAX;
    for (unsigned from = 0; from < matrix->nbobjs; from++)
        for (unsigned to = 0; to < matrix->nbobjs; to++)
            if (hwloc.bitmap_isset(matrix->objs[to]->cpuset, (unsigned)cpu) &&
                hwloc.bitmap_intersects(matrix->objs[from]->cpuset, near))
                least = min64(least, (int64_t)matrix->values[from * matrix->nbobjs + to]);
    return least;
}

uint16_t device_distance(hwloc_topology_t topology, hwloc_obj_t device, int cpu) {
    hwloc_obj_t place = device;
    while (!place->cpuset)
        place = place->parent;
    if (hwloc.bitmap_isset(place->cpuset, (unsigned)cpu))
        return 0;
    struct hwloc_distances_s *matrix = NULL;
    hwloc.distances_get_by_type(topology, HWLOC_OBJ_NUMANODE, &(unsigned){1}, &matrix,
                                HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0);
    if (matrix) {
        int64_t least = latency(matrix, place->cpuset, cpu);
        hwloc.distances_release(topology, matrix);
        return (uint16_t)least;
    }
    while (place->parent && place->type != HWLOC_OBJ_PACKAGE)
        place = place->parent;
    return hwloc.bitmap_isset(place->cpuset, (unsigned)cpu) ? SAME_PACKAGE : ELSEWHERE;
}

void device_measure(hwloc_topology_t topology, const char *name, struct machine *machine) {
    hwloc_obj_t place =
        strcasecmp(name, "auto") == 0 ? find_only_card(topology) : find_named(topology, name);
    if (!place) {
        snprintf(machine->device_fault, sizeof machine->device_fault, "%s", error_cause());
        return;
    }
    snprintf(machine->device, sizeof machine->device, "%s", place->name);
    for (struct thread *thread = machine->threads; thread < machine_end(machine); thread++)
        thread->distance = device_distance(topology, place, thread->cpu);
}
