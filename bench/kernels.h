/* kernels.h - the tables of what the MPI program can time. cases.py says at which sizes. */
#pragma once

#include "serve.h"

extern const struct kernel pair_kernels[], collective_kernels[];
