#include "launch/substitute_rules.h"

#include "base/compiler.h"

#define MPICH "muster/mpich/", false
#define OPEN_MPI "muster/ompi/", true

/* A row whose stand-in is not installed is refused. So is a release with another ABI. */
static const struct foreign_library libraries[] = {
    {"libmpi_abi.so.1", "", false},
    {"libmpi.so.12", MPICH},
    {"libmpich.so.12", MPICH},
    {"libmpicxx.so.12", MPICH},
    {"libmpichcxx.so.12", MPICH},
    {"libmpifort.so.12", MPICH},
    {"libmpichfort.so.12", MPICH},
    {"libmpi.so.0", MPICH},
    {"libmpicxx.so.0", MPICH},
    {"libmpifort.so.0", MPICH},
    {"libmpi.so.40", OPEN_MPI},
    {"libmpi_cxx.so.40", OPEN_MPI},
    {"libmpi_java.so.40", OPEN_MPI},
    {"libmpi_mpifh.so.40", OPEN_MPI},
    {"libmpi_usempi.so.40", OPEN_MPI},
    {"libmpi_usempi_ignore_tkr.so.40", OPEN_MPI},
    {"libmpi_usempif08.so.40", OPEN_MPI},
    {"liboshmem.so.40", OPEN_MPI},
    {"libmpi.so.20", OPEN_MPI},
};

static const char *const launcher_marks[] = {
    "HYDI_CONTROL_FD=",       /* MPICH */
    "HYDRA_BSTRAP_PROXY_ID=", /* Intel MPI */
    "OMPI_MCA_orte_hnp_uri=", /* Open MPI 4 */
    "PRTE_LAUNCHED=",         /* Open MPI 5 */
};

const char *substitute_after(const char *text, const char *prefix) {
    for (; *prefix; prefix++, text++)
        if (*text != *prefix)
            return NULL;
    return text;
}

const char *substitute_last_part(const char *path) {
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    return name;
}

/* The last part of path when it may name an MPI's library, and else the empty text. */
static const char *candidate_name(const char *path) {
    const char *name = substitute_last_part(path);
    return substitute_after(name, "libmpi") || substitute_after(name, "liboshmem") ? name : "";
}

const struct foreign_library *substitute_find_library(const char *path) {
    const char *name = candidate_name(path);
    for (size_t i = 0; *name && i < COUNT_OF(libraries); i++) {
        const char *rest = substitute_after(name, libraries[i].soname);
        if (rest && (!*rest || *rest == '.'))
            return &libraries[i];
    }
    return NULL;
}

bool substitute_is_unversioned(const char *path) {
    for (const char *name = candidate_name(path); *name; name++) {
        const char *rest = substitute_after(name, ".so");
        if (rest && !*rest)
            return true;
    }
    return false;
}

bool substitute_is_launcher_mark(const char *entry) {
    for (size_t i = 0; i < COUNT_OF(launcher_marks); i++)
        if (substitute_after(entry, launcher_marks[i]))
            return true;
    return false;
}
