#include "boot/library.h"

#include <dlfcn.h>
#include <string.h>

enum error library_load(const char *soname, const char *const *names, void *functions) {
    /* Global, since a library's own plug-ins may count on that. */
    void *library = dlopen(soname, RTLD_LAZY | RTLD_GLOBAL);
    for (; library && *names; names++) {
        void *function = dlsym(library, *names);
        if (!function)
            break;
        functions = mempcpy(functions, &function, sizeof function);
    }
    return *names ? error_set(ERROR_OTHER, NULL, "%s", dlerror()) : ERROR_NONE;
}
