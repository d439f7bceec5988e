#include "launch/profile_request.h"

#include <errno.h>
#include <libgen.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/settings.h"

static bool can_write(char *path) {
    return access(path, W_OK) == 0 || (errno == ENOENT && access(dirname(path), W_OK | X_OK) == 0);
}

enum error profile_request(const char *page) {
    const char *variable = setting_definitions[SETTING_PROFILE].variable;
    setenv(variable, page && *page ? page : "on", true);
    if (!page || !setting_names_page(page))
        return ERROR_NONE; /* settings_check has the words for any other name */
    char *folder = *page == '/' ? NULL : get_current_dir_name(); /* ranks may work elsewhere */
    char *path = folder ? memory_format("%s/%s", folder, page) : memory_copy_text(page);
    setenv(variable, path, true);
    enum error error = ERROR_NONE;
    if (!can_write(path))
        error = error_set(ERROR_ARG, "name a file in a folder that you can write to",
                          "the profile cannot be written to \"%s\": %m", page);
    free(path);
    free(folder);
    return error;
}
