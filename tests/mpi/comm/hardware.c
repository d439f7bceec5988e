/* Splits by hardware follow where each rank may run. hwloc is shown two packages, and the ranks
 * take turns between their two CPUs.
 * Hosts: 1
 * Ranks: 1 4
 * Flags: -D_GNU_SOURCE */
#include <dirent.h>
#include <sched.h>

#include "check.h"

/* The size of this rank's part, or 0. */
static int split(int type, const char *key, const char *value) {
    MPI_Info hints;
    MPI_Comm comm;
    int size = 0;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, key, value);
    MPI_Comm_split_type(MPI_COMM_WORLD, type, 0, hints, &comm);
    MPI_Info_free(&hints);
    if (comm != MPI_COMM_NULL) {
        MPI_Comm_size(comm, &size);
        MPI_Comm_free(&comm);
    }
    return size;
}

static int split_by(const char *resource) {
    return split(MPI_COMM_TYPE_HW_GUIDED, "mpi_hw_resource_type", resource);
}

static void check_key(MPI_Info info, const char *key, const char *expected) {
    char value[32] = "";
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &(int){0});
    CHECK_TEXT(value, expected);
}

static void check_confinement(const char *expected) {
    MPI_Info info;
    MPI_Get_hw_resource_info(&info);
    check_key(info, "hwloc://Machine", "true");
    check_key(info, "hwloc://Package", expected);
    MPI_Info_free(&info);
}

static int bind_all_threads(const cpu_set_t *cpus) {
    int failures = 0;
    DIR *threads = opendir("/proc/self/task");
    CHECK(threads);
    for (const struct dirent *entry; (entry = readdir(threads));)
        failures +=
            sched_setaffinity((int)strtol(entry->d_name, NULL, 10), sizeof *cpus, cpus) != 0;
    closedir(threads);
    return failures;
}

int main(void) {
    char text[64];
    cpu_set_t both = {0}, one = {0};
    setenv("HWLOC_SYNTHETIC", "package:2 core:1 pu:1", 1);
    setenv("HWLOC_THISSYSTEM", "1", 1);
    check_start_threads(MPI_THREAD_FUNNELED);
    snprintf(text, sizeof text, "%d", world_size);
    check_key(MPI_INFO_ENV, "maxprocs", text);
    check_key(MPI_INFO_ENV, "thread_level", "MPI_THREAD_FUNNELED");
    CPU_SET(0, &both);
    CPU_SET(1, &both);
    CPU_SET(world_rank % 2, &one);
    if (sched_setaffinity(0, sizeof both, &both) || sched_getaffinity(0, sizeof both, &both) ||
        CPU_COUNT(&both) != 2)
        return check_skip("CPUs 0 and 1 are not both available");
    check_confinement("false");
    CHECK_EQUAL(split_by("hwloc://Package"), 0);
    CHECK_EQUAL(split(MPI_COMM_TYPE_HW_UNGUIDED, "unused", "hint"), 0);
    CHECK_EQUAL(split_by("Machine"), world_size);

    int half = (world_size + 1) / 2;
    CHECK_EQUAL(bind_all_threads(&one), 0);
    check_confinement("true");
    CHECK_EQUAL(split_by("hwloc://Package"), half);
    CHECK_EQUAL(split_by("core"), half);
    CHECK_EQUAL(split_by("L3Cache"), 0);
    CHECK_EQUAL(split_by("nothing"), 0);
    CHECK_EQUAL(split_by(world_rank % 2 ? "Package" : "Machine"), half);
    CHECK_EQUAL(split(MPI_COMM_TYPE_HW_UNGUIDED, "unused", "hint"), world_size / 2);
#ifdef MPI_COMM_TYPE_RESOURCE_GUIDED
    CHECK_EQUAL(split(MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_hw_resource_type", "PU"), half);
    CHECK_EQUAL(split(MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "mpix://SHARED"), world_size);
#endif
#ifdef OMPI_COMM_TYPE_SOCKET
    CHECK_EQUAL(split(OMPI_COMM_TYPE_SOCKET, "unused", "hint"), half);
    CHECK_EQUAL(split(OMPI_COMM_TYPE_L3CACHE, "unused", "hint"), world_size);
    CHECK_EQUAL(split(OMPI_COMM_TYPE_CLUSTER, "unused", "hint"), world_size);
#endif
    return check_finish();
}
