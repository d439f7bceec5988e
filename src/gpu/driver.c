#include "gpu/driver.h"

#include <dlfcn.h>

#include "base/error.h"

#define RESOLVE(member, symbol, parameters)                                                        \
    is_complete &= (driver.member = dlsym(library, #symbol)) != NULL;

struct driver driver;

bool driver_adopt(const char *path) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    bool is_complete = true;
    if (!library)
        return false;
    DRIVER_CALLS(RESOLVE)
    driver.context_id = dlsym(library, "cuCtxGetId");
    driver.set_flags = dlsym(library, "cuCtxSetFlags");
    return is_complete;
}

void driver_fail(int error, const char *action) {
    const char *name = NULL, *text = NULL;
    driver.error_name(error, &name);
    driver.error_text(error, &text);
    error_fatal(error == DRIVER_INVALID_VALUE
                    ? "check that the count and datatype fit the allocation, and that it is not "
                      "freed before the operation completes"
                    : "check the program's own CUDA calls and kernels for an earlier error",
                "CUDA could not %s: %s (%s, %d)", action, text ? text : "unknown error",
                name ? name : "no name", error);
}

void driver_enter(void *context) {
    driver_check(driver.push_context(context), "use the context of a buffer");
}

void driver_leave(void) {
    void *context;
    driver_check(driver.pop_context(&context), "restore the thread's context");
}
