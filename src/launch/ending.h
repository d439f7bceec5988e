/* ending.h - what the way in which a rank's process ended means for its job. */
#pragma once

#include "job/keeper.h"

enum ending {
    ENDING_CLEAN,
    ENDING_FAILED, /* it gives the job's status, but no other rank can be waiting for it */
    ENDING_FATAL,  /* the other ranks must be ended */
};

/* status is as wait gives it. Unless the ending is clean, fills in the report. */
enum ending ending_judge(int rank, int status, struct keeper_history history,
                         struct report *report);
