#include "launch/substitute.h"

#include <libgen.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "launch/substitute_rules.h"

enum error substitute_prepare(const char *path, bool keep_mpi, char ***environment) {
    (void)path;
    char *self = realpath("/proc/self/exe", NULL);
    if (keep_mpi || !self)
        return ERROR_NONE;
    size_t count = 0;
    while ((*environment)[count])
        count++;
    char **amended = memory_zeroed(count + 2, sizeof *amended);
    memcpy(amended, *environment, count * sizeof *amended);
    const char *prefix = dirname(dirname(self));
    amended[count] =
        memory_format("LD_LIBRARY_PATH=%s/lib/muster/mpich:%s/lib/muster/ompi", prefix, prefix);
    *environment = amended;
    return ERROR_NONE;
}
