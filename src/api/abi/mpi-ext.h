/* mpi-ext.h - where programs look for extensions. mpi.h declares them. */
#ifndef MUSTER_MPI_EXT_H
#define MUSTER_MPI_EXT_H

#include <mpi.h>

/* MPIX_Query_cuda_support says whether there is a driver to use at run time. */
#define MPIX_CUDA_AWARE_SUPPORT 1

#endif
