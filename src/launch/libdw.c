#include "launch/libdw.h"

#include <dlfcn.h>
#include <stdlib.h>

#define FIND(name) found &= (dw.name = dlsym(library, #name)) != NULL;

struct libdw dw;

bool libdw_load(void) {
    static bool tried, found;
    if (tried)
        return found;
    tried = true;
    unsetenv("DEBUGINFOD_URLS"); /* or it would download what it lacks */
    void *library = dlopen("libdw.so.1", RTLD_NOW);
    if (!library)
        return false;
    found = true;
    LIBDW_FUNCTIONS(FIND)
    return found;
}
