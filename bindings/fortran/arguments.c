#include "fortran/arguments.h"

#include <string.h>

char *room_for_text(struct scratch *scratch, int64_t length) {
    char *string = scratch_take(scratch, length > 0 ? length + 1 : 1, 1);
    string[0] = '\0';
    return string;
}

char *take_name(struct scratch *scratch, struct text text) {
    while (text.length > 0 && text.characters[text.length - 1] == ' ')
        text.length--;
    char *string = room_for_text(scratch, (int64_t)text.length);
    memcpy(string, text.characters, text.length);
    string[text.length] = '\0';
    return string;
}

char *take_text(struct scratch *scratch, struct text text) {
    char *string = take_name(scratch, text);
    return string + strspn(string, " ");
}

void give_text(struct text text, const char *string) {
    size_t length = strnlen(string, text.length);
    memcpy(text.characters, string, length);
    memset(text.characters + length, ' ', text.length - length);
}

MPI_Aint *take_short_addresses(struct scratch *scratch, const int *addresses, int count) {
    MPI_Aint *wide = scratch_take(scratch, count, sizeof *wide);
    for (int i = 0; i < count; i++)
        wide[i] = addresses[i];
    return wide;
}

int count_peers(int comm, const void *buffer) {
    MPI_Comm handle = take_Comm(comm);
    int is_inter = 0, count = 0;
    if (handle == MPI_COMM_NULL || IS_SENTINEL(buffer, in_place) ||
        PMPI_Comm_test_inter(handle, &is_inter) != MPI_SUCCESS)
        return 0;
    (is_inter ? PMPI_Comm_remote_size : PMPI_Comm_size)(handle, &count);
    return count;
}

struct degrees {
    int in, out;
};

/* None without a topology, which the call itself then reports. */
static struct degrees degrees_of(MPI_Comm comm) {
    int topology = MPI_UNDEFINED, count = 0, rank = 0, weighted = 0;
    if (comm != MPI_COMM_NULL)
        PMPI_Topo_test(comm, &topology);
    if (topology == MPI_CART) {
        PMPI_Cartdim_get(comm, &count);
        count *= 2;
    } else if (topology == MPI_GRAPH) {
        PMPI_Comm_rank(comm, &rank);
        PMPI_Graph_neighbors_count(comm, rank, &count);
    }
    struct degrees degrees = {count, count};
    if (topology == MPI_DIST_GRAPH)
        PMPI_Dist_graph_neighbors_count(comm, &degrees.in, &degrees.out, &weighted);
    return degrees;
}

int count_sources(int comm) {
    return degrees_of(take_Comm(comm)).in;
}

int count_destinations(int comm) {
    return degrees_of(take_Comm(comm)).out;
}
