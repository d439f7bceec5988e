/* rankfile.h - reads Open MPI's rankfiles, whose lines are like "rank 0=node01 slot=1:0-3". */
#pragma once

#include "base/error.h"
#include "base/words.h"
#include "launch/hostlist.h"

/* Both are by rank, from 0 up with no gap. The caller owns their texts. */
struct rankfile {
    struct words hosts, slots;
};

/* A host written +n2 is the third of listed. */
enum error rankfile_read(const char *path, const struct hostlist *listed,
                         struct rankfile *rankfile);
