#include "launch/substitute.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "launch/install.h"
#include "launch/substitute_elf.h"
#include "launch/substitute_rules.h"

#define OWN_LIBRARY "libmpi_abi.so.1"
/* With any module in LD_AUDIT, glibc's clean-up for Valgrind frees memory that is not malloc's. */
#define VALGRIND_OPTION "--run-libc-freeres=no"
/* Without that clean-up, the stacks that glibc keeps of ended threads would count as leaks. */
#define VALGRIND_TUNABLE "glibc.pthread.stack_cache_size=0"

/* The loader silently ignores a longer name. */
enum { LONGEST_MODULE_PATH = 254 };

static const char *value_of(char *const *environment, const char *name_and_sign) {
    for (; *environment; environment++)
        if (substitute_after(*environment, name_and_sign))
            return *environment + strlen(name_and_sign);
    return "";
}

/* Whether the first of the colon-separated folders to hold the library is ours. */
static bool finds_own_library_first(const char *search_path, const char *libraries) {
    for (const char *folder = search_path; *folder;) {
        size_t length = strcspn(folder, ":");
        if (length == strlen(libraries) && strncmp(folder, libraries, length) == 0)
            return true;
        char *candidate = memory_format("%.*s/" OWN_LIBRARY, (int)length, folder);
        bool in_the_way = strchr(candidate, '$') || access(candidate, F_OK) == 0;
        free(candidate);
        if (in_the_way)
            return false;
        folder += length + (folder[length] == ':');
    }
    return false;
}

static bool is_linked_with_us(const struct elf_summary *program) {
    return program->library_count == 1 && strcmp(program->libraries[0]->soname, OWN_LIBRARY) == 0 &&
           program->search_path;
}

static bool is_installed_in(const char *libraries) {
    char *library = memory_format("%s/" OWN_LIBRARY, libraries);
    bool exists = access(library, F_OK) == 0;
    free(library);
    return exists;
}

/* A program that our wrappers linked is spared the module. */
static bool is_native(const struct elf_summary *program, char *const *environment,
                      const char *libraries) {
    if (!is_linked_with_us(program) || !finds_own_library_first(program->search_path, libraries))
        return false;
    char *search_path =
        memory_format("%s:%s", value_of(environment, "LD_LIBRARY_PATH="), libraries);
    bool native = finds_own_library_first(search_path, libraries);
    free(search_path);
    return native;
}

/* The module refuses these too, and what they load in turn, but once for each rank. */
static enum error check_libraries(const char *path, const struct elf_summary *program,
                                  bool keep_mpi, const char *libraries) {
    for (int i = 0; i < program->library_count; i++) {
        const struct foreign_library *library = program->libraries[i];
        if (keep_mpi && library->open_mpi)
            return error_set(
                ERROR_OTHER,
                "leave out --keep-mpi to run it on Muster, or start it with Open MPI's own mpirun",
                "%s was built for Open MPI, whose library works only under its own launcher", path);
        char *stand_in = memory_format("%s/%s%s", libraries, library->folder, library->soname);
        bool missing = access(stand_in, F_OK) != 0;
        free(stand_in);
        if (missing && !keep_mpi)
            return error_set(ERROR_OTHER, SUBSTITUTE_FIX, "%s needs %s" SUBSTITUTE_LACK, path,
                             library->soname);
    }
    return ERROR_NONE;
}

/* LD_AUDIT's entry, with the user's modules and then module, which may be NULL. That of an outer
 * mpiexec is left out. Returns NULL when no module remains. */
static char *audit_entry(const char *inherited, const char *module) {
    char *list = memory_format("%s:%s", inherited, module ? module : ""), *entry = NULL;
    const char *end_of_inherited = list + strlen(inherited);
    char *position = NULL;
    for (char *item = strtok_r(list, ":", &position); item; item = strtok_r(NULL, ":", &position)) {
        if (item < end_of_inherited && strstr(item, SUBSTITUTE_MODULE))
            continue;
        char *longer = memory_format("%s%c%s", entry ? entry : "LD_AUDIT", entry ? ':' : '=', item);
        free(entry);
        entry = longer;
    }
    free(list);
    return entry;
}

/* An outer launcher's marks go, or the module would take these ranks for that launcher's. */
static char **amended(char *const *environment, const char *module, const char *path) {
    size_t count = 0;
    while (environment[count])
        count++;
    char **result = memory_zeroed(count + 4, sizeof *result), **end = result;
    const char *valgrind = value_of(environment, "VALGRIND_OPTS=");
    bool amend_valgrind = module && !strstr(valgrind, VALGRIND_OPTION);
    const char *tunables = value_of(environment, "GLIBC_TUNABLES=");
    bool amend_tunables = module && substitute_after(basename(path), "valgrind");
    for (size_t i = 0; i < count; i++)
        if (!(amend_tunables && substitute_after(environment[i], "GLIBC_TUNABLES=")) &&
            !substitute_is_launcher_mark(environment[i]) &&
            !substitute_after(environment[i], "LD_AUDIT=") &&
            !(amend_valgrind && substitute_after(environment[i], "VALGRIND_OPTS=")))
            *end++ = environment[i];
    if (amend_valgrind)
        *end++ = memory_format("VALGRIND_OPTS=" VALGRIND_OPTION " %s", valgrind);
    if (amend_tunables)
        *end++ = memory_format("GLIBC_TUNABLES=" VALGRIND_TUNABLE "%s%s", *tunables ? ":" : "",
                               tunables);
    *end = audit_entry(value_of(environment, "LD_AUDIT="), module);
    return result;
}

static enum error check_module(const char *module) {
    if (strlen(module) > LONGEST_MODULE_PATH || strpbrk(module, ":$"))
        return error_set(ERROR_OTHER, "move Muster to a shorter path with no ':' or '$' in it",
                         "the dynamic loader cannot be given the path %s", module);
    if (access(module, R_OK) != 0)
        return error_set(ERROR_OTHER, "install Muster again", "cannot read %s: %m", module);
    return ERROR_NONE;
}

enum error substitute_prepare(const char *path, bool keep_mpi, char ***environment) {
    char *libraries = install_path("lib"), *module = NULL;
    struct elf_summary program = elf_summarise(path);
    /* HTCondor may copy mpiexec away from its installation. A program of ours finds that itself. */
    keep_mpi |= is_linked_with_us(&program) && !is_installed_in(libraries);
    enum error error = check_libraries(path, &program, keep_mpi, libraries);
    if (!error && !keep_mpi && !program.other_word_size &&
        !is_native(&program, *environment, libraries)) {
        module = memory_format("%s/" SUBSTITUTE_MODULE, libraries);
        error = check_module(module);
    }
    if (!error)
        *environment = amended(*environment, module, path);
    free(module);
    free(program.search_path);
    free(libraries);
    return error;
}
