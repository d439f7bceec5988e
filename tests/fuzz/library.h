/* library.h - makes a harness rank 0 of a job whose rank 1 is on another host. */
#pragma once

#include "boot/boot.h"
#include "fuzz.h"
#include "msg/msg.h"
#include "type/reduce.h"

static inline void start_library(void) {
    static const struct job_run runs[] = {{0, 1, 0, 0, 0}, {1, 1, 1, 0, 0}};
    static const struct job_plan plan = {.size = 2,
                                         .host_count = 2,
                                         .local_count = 1,
                                         .max_local_count = 1,
                                         .run_count = 2,
                                         .networked = true};
    datatype_start();
    op_start();
    group_start();
    msg_prepare();
    FUZZ_CHECK(!segment_create(&plan, runs, &(struct segment_source){0}, &boot_job.segment));
    segment_card(boot_job.segment, 1)->address_count = 1;
    FUZZ_CHECK(!msg_start());
}
