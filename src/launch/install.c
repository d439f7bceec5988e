#include "launch/install.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "job/process.h"

char *install_path(const char *relative) {
    char *program = memory_copy_text(process_own_file());
    if (!*program)
        error_fatal("mount /proc", "cannot find where Muster is installed: %s", strerror(errno));
    const char *prefix = dirname(dirname(program));
    char *path = memory_format("%s/%s", strcmp(prefix, "/") == 0 ? "" : prefix, relative);
    free(program);
    return path;
}
