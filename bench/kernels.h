/* kernels.h - the tables of what the MPI program can time. cases.py says at which sizes. */
#pragma once

#include <mpi.h>

#include "serve.h"

/* Persistent collectives and partitioned messages. Open MPI 5 has them, but calls itself 3.1. */
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define HAS_MPI_4 1
#else
#define HAS_MPI_4 0
#endif

extern const struct kernel pair_kernels[], mode_kernels[], queue_kernels[], datatype_kernels[];
extern const struct kernel collective_kernels[], reduction_kernels[], creation_kernels[];
extern const struct kernel onesided_kernels[], file_kernels[], process_kernels[];
extern const struct kernel thread_kernels[]; /* these need MPI_THREAD_MULTIPLE */

/* In a process that the spawn kernel started, plays the child's part and returns true. */
int spawn_serve_parent(void);

/* The file kernels keep one file open in this folder. Closing it is collective. */
void files_use_folder(const char *folder);
void files_close(void);
