/* stages.h - copies of array sections that requests are using. Each Fortran call that starts,
 * completes or frees requests claims their stages first, and settles them afterwards. A program
 * that has none pays for one load. Any thread may call. */
#pragma once

#include <stdatomic.h>

#include "fortran/sections.h"

struct stage;

/* Takes the copies over. A persistent request is not active yet. */
void stage_add(int request, struct copy *copies, bool is_active);

extern atomic_int stage_count __attribute__((visibility("hidden")));
COLD struct stage *stages_find(const int *requests, int count);

/* The stages of these requests, or NULL. They watch the array until they are settled. */
static inline struct stage *stages_claim(const int *requests, int count) {
    bool any = atomic_load_explicit(&stage_count, memory_order_relaxed);
    return unlikely(any) ? stages_find(requests, count) : NULL;
}

/* Before the requests are started. */
COLD void stages_refresh(struct stage *stages);

/* Before the requests are freed, in place of stages_settle. */
COLD void stages_abandon(struct stage *stages);

/* Puts back the copies of requests that are complete, and frees those of requests that are gone. */
COLD void stages_settle(struct stage *stages);
