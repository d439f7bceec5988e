/* annex.h - memory that some ranks of a host come to share while the job runs.
 *
 * An annex is a new range at the end of the segment's own file, so every rank that has the segment
 * can map it, whatever namespaces it runs in, and no crash can leave it behind. Where that file may
 * not grow, it is System V memory. It starts as zeros, and only pages that are touched cost memory.
 */
#pragma once

#include "job/segment.h"

/* What the ranks tell each other. */
struct annex {
    int64_t size;
    int64_t offset;      /* in the segment's file */
    int32_t system_v_id; /* or -1 */
    uint32_t namespace;  /* in any other, that id means some other memory */
};

/* Whether the host has this much memory at all. */
bool annex_could_fit(int64_t size);

/* Makes an annex and maps it. file is the segment's descriptor, or -1. alignment is a power of two.
 * The others may map it for as long as this mapping lasts. NULL on failure, with errno set. */
void *annex_create(struct segment *segment, int file, int64_t size, int64_t alignment,
                   struct annex *annex);
void *annex_map(const struct annex *annex, int file, int64_t alignment);

/* With discard, the contents are lost for all ranks, and the memory goes back to the kernel. */
void annex_unmap(const struct annex *annex, void *memory, bool discard);
