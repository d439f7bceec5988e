/* communicators.h - the constants in calls on groups, communicators and topologies. */
#pragma once

#include "api/arguments.h"
#include "comm/create.h"
#include "comm/hardware.h"
#include "comm/topology.h"

static inline void give_comparison(int *result, enum comparison comparison) {
    static const int values[] = {[COMPARE_IDENT] = MPI_IDENT,
                                 [COMPARE_CONGRUENT] = MPI_CONGRUENT,
                                 [COMPARE_SIMILAR] = MPI_SIMILAR,
                                 [COMPARE_UNEQUAL] = MPI_UNEQUAL};
    *result = values[comparison];
}

static inline void give_topology(int *result, enum topology_kind kind) {
    static const int values[] = {[TOPOLOGY_NONE] = MPI_UNDEFINED,
                                 [TOPOLOGY_CART] = MPI_CART,
                                 [TOPOLOGY_GRAPH] = MPI_GRAPH,
                                 [TOPOLOGY_DIST_GRAPH] = MPI_DIST_GRAPH};
    *result = values[kind];
}

static inline enum error take_split_type(const char *name, int value, enum split_type *type) {
    static const int values[] = {[SPLIT_UNDEFINED] = MPI_UNDEFINED,
                                 [SPLIT_SHARED] = MPI_COMM_TYPE_SHARED,
                                 [SPLIT_HW_UNGUIDED] = MPI_COMM_TYPE_HW_UNGUIDED,
                                 [SPLIT_HW_GUIDED] = MPI_COMM_TYPE_HW_GUIDED,
                                 [SPLIT_RESOURCE_GUIDED] = MPI_COMM_TYPE_RESOURCE_GUIDED};
#ifdef ABI_OMPI
    static const int kinds[] = {[OMPI_COMM_TYPE_NODE] = SPLIT_SHARED,
                                [OMPI_COMM_TYPE_HWTHREAD] = SPLIT_NEAR + RESOURCE_THREAD,
                                [OMPI_COMM_TYPE_CORE] = SPLIT_NEAR + RESOURCE_CORE,
                                [OMPI_COMM_TYPE_L1CACHE] = SPLIT_NEAR + RESOURCE_L1_CACHE,
                                [OMPI_COMM_TYPE_L2CACHE] = SPLIT_NEAR + RESOURCE_L2_CACHE,
                                [OMPI_COMM_TYPE_L3CACHE] = SPLIT_NEAR + RESOURCE_L3_CACHE,
                                [OMPI_COMM_TYPE_SOCKET] = SPLIT_NEAR + RESOURCE_PACKAGE,
                                [OMPI_COMM_TYPE_NUMA] = SPLIT_NEAR + RESOURCE_NUMA_NODE,
                                [OMPI_COMM_TYPE_BOARD] = SPLIT_SHARED,
                                [OMPI_COMM_TYPE_HOST] = SPLIT_SHARED,
                                [OMPI_COMM_TYPE_CU] = SPLIT_CLUSTER,
                                [OMPI_COMM_TYPE_CLUSTER] = SPLIT_CLUSTER};
    if ((unsigned)value < COUNT_OF(kinds)) {
        *type = kinds[value];
        return ERROR_NONE;
    }
#endif
    int position = 0;
    enum error error = take_constant(name, value, values, COUNT_OF(values),
                                     "MPI_UNDEFINED or an MPI_COMM_TYPE_ constant", &position);
    *type = position;
    return error;
}

static inline enum error take_weights(const char *name, const int *weights, int **result) {
    (void)name;
    if (weights == MPI_UNWEIGHTED)
        *result = DIST_GRAPH_UNWEIGHTED;
    else
        *result = weights == MPI_WEIGHTS_EMPTY ? NULL : (int *)weights;
    return ERROR_NONE;
}
