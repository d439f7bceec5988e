/* kernels.h - the tables of what the MPI program can time. cases.py says at which sizes. */
#pragma once

#include "serve.h"

extern const struct kernel pair_kernels[], collective_kernels[], onesided_kernels[], file_kernels[];
extern const struct kernel thread_kernels[]; /* these need MPI_THREAD_MULTIPLE */
extern const struct kernel spawn_kernels[];

/* In a process that the spawn kernel started, plays the child's part and returns true. */
int spawn_serve_parent(void);

/* Frees the window that the last one-sided kernel used, if any. */
void onesided_finish(void);

/* The file kernels keep one file open in this folder. Closing it is collective. */
void files_use_folder(const char *folder);
void files_close(void);
