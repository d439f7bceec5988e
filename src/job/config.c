#include "job/config.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/spelling.h"
#include "base/variable.h"
#include "job/aliases.h"
#include "job/claim.h"
#include "job/process.h"
#include "job/textfile.h"

#define FILE_NAME "muster.conf"
#define PREFIX "MUSTER_"

/* Joins the words of a value, with no blank beside a comma. */
static enum error read_value(char *line, char *value) {
    char *word, *end = value;
    enum error error;
    while (!(error = textfile_next_word(&line, &word)) && word) {
        if (end > value && end[-1] != ',' && *word != ',')
            *end++ = ' ';
        end = stpcpy(end, word);
    }
    return error;
}

static enum error read_line(void *path, char *line) {
    char *rest = line + strcspn(line, "=#");
    bool has_value = *rest == '=';
    *rest = '\0';
    textfile_tidy(line, "");
    if (!*line && !has_value)
        return ERROR_NONE;
    if (!*line || !has_value)
        return error_set(ERROR_ARG, "write each line as NAME = VALUE, and start comments with #",
                         "\"%.80s\" gives no setting a value", line);
    enum setting setting;
    char *value = memory_zeroed(strlen(rest + 1) + 1, 1);
    enum error error = setting_find(line + (strncmp(line, "export ", 7) ? 0 : 7), &setting);
    if (!error)
        error = read_value(rest + 1, value);
    if (!error)
        error = setting_check_text(setting, value);
    if (!error)
        setting_preset(setting, value, path);
    free(value);
    return error;
}

/* A home that belongs to another user, as after sudo -u, holds no file of ours. */
static enum error read_file(const char *folder, int length, const char *rest) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s/" FILE_NAME, length, folder, rest);
    return access(path, F_OK) ? ERROR_NONE : textfile_read(path, "config file", read_line, path);
}

static enum error read_site_file(const char *own_file) {
    const char *end = own_file;
    for (const char *slash = own_file; (slash = strchr(slash, '/')); slash++)
        if (strncmp(slash, "/bin/", 5) == 0 || strncmp(slash, "/lib/", 5) == 0)
            end = slash;
    bool is_system = end - own_file == 4 && strncmp(own_file, "/usr", 4) == 0;
    return read_file(own_file, is_system ? 0 : (int)(end - own_file), "/etc");
}

static enum error read_user_file(void) {
    const char *folder = variable_text("XDG_CONFIG_HOME", NULL);
    const char *home = variable_text("HOME", NULL);
    if (folder)
        return read_file(folder, PATH_MAX, "");
    return home ? read_file(home, PATH_MAX, "/.config") : ERROR_NONE;
}

/* own_file is a program or library of ours, in the installation that holds the site's file. */
static enum error read_files(const char *own_file) {
    enum error error = read_site_file(own_file);
    return error ? error : read_user_file();
}

static enum error read_foreign_variable(const char *entry, void (*unused)(const char *entry)) {
    static const struct alias *givers[SETTING_COUNT];
    int length = (int)strcspn(entry, "=");
    const struct alias *alias = alias_of_variable(entry, length);
    if (!alias || !entry[length] || !entry[length + 1])
        return ERROR_NONE;
    char *name = memory_format("%.*s", length, entry);
    char *value = alias_translate(alias, name, entry + length + 1);
    enum error error = value && *value ? setting_check_text(alias->setting, value) : ERROR_NONE;
    if (error)
        error_set(error, "correct the variable, or unset it", "through %s, %s", name,
                  error_cause());
    if (!error && value && *value && (!givers[alias->setting] || alias >= givers[alias->setting])) {
        setting_preset(alias->setting, value, name);
        givers[alias->setting] = alias;
    }
    if (!value && unused)
        unused(entry);
    free(name);
    free(value);
    return error;
}

static enum error read_foreign_variables(void (*unused)(const char *entry)) {
    enum error error = ERROR_NONE;
    for (char **entry = environ; entry && *entry && !error; entry++)
        error = read_foreign_variable(*entry, unused);
    return error;
}

enum error config_load_files(void) {
    return read_files(process_own_file());
}

enum error config_check_variable(const char *entry) {
    /* What our processes tell each other, what module files set, and the build's options. */
    static const char others[] = "TICKET CONTACT SPARE_SLOTS ROOT HOME DIR PREFIX PATH BIN LIB "
                                 "INCLUDE VERSION LTO WERROR TESTS SANITIZE PYTHON";
    char *name = memory_format("%.*s", (int)strcspn(entry, "="), entry);
    struct spelling other = {.word = name + strlen(PREFIX)};
    enum setting setting;
    spelling_try(&other, others);
    enum error error = spelling_is_right(&other) ? ERROR_NONE : setting_find(name, &setting);
    if (!error && !spelling_is_right(&other) &&
        strcmp(name, setting_definitions[setting].variable) != 0)
        error = error_set(ERROR_ARG, NULL, "there is no setting %s; the nearest is %s", name,
                          setting_definitions[setting].variable);
    free(name);
    return error ? error_set(error, "correct the variable, or unset it", "%s", error_cause())
                 : error;
}

enum error config_load_for_command(void (*unused)(const char *entry)) {
    bool is_nested = getenv(TICKET_VARIABLE); /* the outer job has said what there is to say */
    enum error error = config_load_files();
    if (!error)
        error = read_foreign_variables(is_nested ? NULL : unused);
    for (char **entry = environ; entry && *entry && !error; entry++)
        if (strncmp(*entry, PREFIX, strlen(PREFIX)) == 0)
            error = config_check_variable(*entry);
    return error;
}

enum error config_load_for_library(void) {
    static bool is_loaded;
    Dl_info library = {.dli_fname = ""};
    if (is_loaded || getenv(TICKET_VARIABLE))
        return ERROR_NONE;
    dladdr(&is_loaded, &library);
    enum error error = read_files(library.dli_fname);
    if (!error)
        error = read_foreign_variables(NULL);
    is_loaded = !error;
    return error;
}
