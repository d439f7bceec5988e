#include "rma/regions.h"

#include "base/memory.h"

enum { PIECES_AT_ONCE = 64 };

/* How many regions start at or below an address. */
static int64_t count_up_to(const struct regions *regions, uint64_t address) {
    int64_t low = 0, high = regions->count;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (regions->list[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_empty(struct region region) {
    return region.start == region.end;
}

/* Empty regions overlap nothing, and may lie anywhere among the others. */
static const struct region *next_full(const struct regions *regions, int64_t index, int step) {
    while (index >= 0 && index < regions->count && is_empty(regions->list[index]))
        index += step;
    return index >= 0 && index < regions->count ? &regions->list[index] : NULL;
}

static void make_room(struct regions *regions) {
    if (regions->list != regions->room &&
        regions->list + regions->count != regions->room + regions->capacity)
        return;
    int64_t margin = regions->count / 2 + 2;
    regions->capacity = regions->count + 2 * margin;
    struct region *room = memory_resize(NULL, regions->capacity, sizeof *room);
    if (regions->count)
        memcpy(room + margin, regions->list, regions->count * sizeof *room);
    free(regions->room);
    regions->room = room;
    regions->list = room + margin;
}

/* This and regions_remove move the shorter side of the list, since memory is mostly attached and
 * detached by rising or falling addresses. */
bool regions_add(struct regions *regions, struct region region) {
    int64_t place = count_up_to(regions, region.start);
    const struct region *below = next_full(regions, place - 1, -1);
    const struct region *above = next_full(regions, place, 1);
    if (!is_empty(region) &&
        ((below && below->end > region.start) || (above && above->start < region.end)))
        return false;
    make_room(regions);
    struct region *list = regions->list;
    if (place < regions->count / 2)
        memmove(--regions->list, list, place * sizeof region);
    else
        memmove(list + place + 1, list + place, (regions->count - place) * sizeof region);
    regions->list[place] = region;
    regions->count++;
    return true;
}

bool regions_remove(struct regions *regions, uint64_t start) {
    int64_t place = count_up_to(regions, start);
    if (!place || regions->list[place - 1].start != start)
        return false;
    struct region *list = regions->list;
    if (place < regions->count / 2)
        memmove(++regions->list, list, (place - 1) * sizeof *list);
    else
        memmove(list + place - 1, list + place, (regions->count - place) * sizeof *list);
    regions->count--;
    return true;
}

/* A run may go on from one region into a neighbour. */
static bool cover_run(const struct regions *regions, uint64_t start, int64_t length) {
    for (uint64_t at = start; at - start < (uint64_t)length;) {
        const struct region *region = next_full(regions, count_up_to(regions, at) - 1, -1);
        if (!region || region->end <= at)
            return false;
        at = region->end;
    }
    return true;
}

bool regions_cover(const struct regions *regions, const struct buffer *data, int64_t position,
                   int64_t length) {
    uint64_t address = (uintptr_t)data->address;
    const struct datatype *type = data->type;
    if (!type)
        return cover_run(regions, address + position, length);
    int64_t to_last = (data->size / type->size - 1) * type->extent;
    if (to_last >= 0 &&
        cover_run(regions, address + type->true_lower_bound, to_last + type->true_extent))
        return true;
    struct piece pieces[PIECES_AT_ONCE];
    for (int64_t end = position + length; position < end;) {
        int count = buffer_pieces(data, position, end - position, pieces, PIECES_AT_ONCE);
        for (int i = 0; i < count; position += pieces[i++].length)
            if (!cover_run(regions, address + pieces[i].offset, pieces[i].length))
                return false;
    }
    return true;
}
