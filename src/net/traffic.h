/* traffic.h - sums up all that this process has sent and received, from counts that the transports
 * keep anyway. */
#pragma once

#include "job/statement.h"

struct traffic {
    struct balance balance;
    uint64_t total;    /* changes with each packet */
    bool is_unsettled; /* something may still move, though no rank of the job acts */
};

struct traffic traffic_sum(void);
