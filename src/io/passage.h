/* passage.h - one rank's bytes on their way to or from a file, and the two ways there.
 * Both are called with the library lock, and let go of it while they work. */
#pragma once

#include "io/file.h"

struct passage {
    struct file *file;
    bool writing;
    struct buffer data; /* as it is stored */
    int64_t position;   /* in the view */

    int64_t done;  /* the bytes before this one have arrived */
    int64_t fault; /* why the rest have not, as agree_fault gives it; 0 at the end of the file */
};

/* This rank makes its own requests. Reads take in the gaps between small pieces. */
void passage_alone(struct passage *passage);

/* Collective. Where the ranks' small pieces interleave, aggregators make large requests for all. */
void passage_together(struct passage *passage);
