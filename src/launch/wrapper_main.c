/* The compiler wrappers: mpicc, mpicxx, mpifort and their other names. Each runs its language's
 * compiler with the user's arguments and those that find Muster, or shows that command to a build
 * system. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/settings.h"
#include "base/words.h"
#include "job/config.h"
#include "launch/install.h"
#include "launch/wrapper_fortran.h"

#define LIBRARY "mpi_abi"
#define FORTRAN_LIBRARY "mpi_fortran"

enum { STATUS_USAGE = 2, STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

/* Lists in these tables are words with a space on either side. */
static const struct language {
    const char *name, *wrappers;
    const char *option; /* names the compiler for one call */
    enum setting setting;
    const char *other_variables[3]; /* under which users of other MPIs name it */
} languages[] = {
    {"C", " mpicc ", "-cc=", SETTING_CC, {"OMPI_CC", "MPICH_CC", "I_MPI_CC"}},
    {"C++", " mpicxx mpic++ mpiCC ", "-cxx=", SETTING_CXX, {"OMPI_CXX", "MPICH_CXX", "I_MPI_CXX"}},
    {"Fortran", " mpifort mpif90 mpif77 ", "-fc=", SETTING_FC, {"OMPI_FC", "MPICH_FC", "I_MPI_FC"}},
};

enum part {
    COMPILER = 1 << 0,
    COMPILE_FLAGS = 1 << 1,
    USER_ARGUMENTS = 1 << 2,
    LINK_FLAGS = 1 << 3,
    HEADER_FOLDER = 1 << 4,
    LIBRARY_FOLDER = 1 << 5,
    LIBRARY_NAME = 1 << 6,
    VERSION = 1 << 7,
    COMPILE_COMMAND = COMPILER | COMPILE_FLAGS | USER_ARGUMENTS,
    WHOLE_COMMAND = COMPILE_COMMAND | LINK_FLAGS,
};

/* Options that print parts of the command and run nothing. Each takes one dash or two. */
static const struct query {
    const char *options;
    unsigned parts;
} queries[] = {
    {" -show -showme -link_info -link-info ", WHOLE_COMMAND},
    {" -compile_info -compile-info ", COMPILE_COMMAND},
    {" -showme:compile -show-compile-info ", COMPILE_FLAGS},
    {" -showme:link -show-link-info ", LINK_FLAGS},
    {" -showme:command ", COMPILER},
    {" -showme:incdirs ", HEADER_FOLDER},
    {" -showme:libdirs ", LIBRARY_FOLDER},
    {" -showme:libs ", LIBRARY_NAME},
    {" -showme:version ", VERSION},
};

static const char options_that_stop_before_linking[] = " -c -S -E -M -MM -fsyntax-only ";
static const char options_with_a_value[] =
    " -o -x -D -U -I -L -MF -MT -MQ -include -isystem -Xlinker -Xassembler -Xpreprocessor -Xclang ";

struct call {
    const char *wrapper, *compiler;
    const struct language *language;
    const struct query *query;
    struct words arguments;
    struct fortran_compiler fortran;
    bool has_input, stops_before_linking;
};

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_listed(const char *list, const char *word) {
    char *spaced = memory_format(" %s ", word);
    bool listed = !strchr(word, ' ') && strstr(list, spaced);
    free(spaced);
    return listed;
}

/* A distribution may add a suffix to the name, as in mpicxx.muster. */
static const struct language *language_of(const char *wrapper) {
    char name[16];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(wrapper, ".-_"), wrapper);
    for (size_t i = 0; i < COUNT_OF(languages); i++)
        if (is_listed(languages[i].wrappers, name))
            return &languages[i];
    return &languages[0];
}

static const char *compiler_of(const struct language *language) {
    const char *own = getenv(setting_definitions[language->setting].variable);
    for (size_t i = 0; !(own && *own) && i < COUNT_OF(language->other_variables); i++) {
        const char *other = getenv(language->other_variables[i]);
        if (other && *other)
            return other;
    }
    return setting_text(language->setting);
}

static const struct query *query_of(const char *argument) {
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        if (is_listed(queries[i].options, argument + starts_with(argument, "--")))
            return &queries[i];
    return NULL;
}

static void read_arguments(struct call *call, char **arguments) {
    for (; *arguments; arguments++) {
        const char *argument = *arguments;
        if (query_of(argument)) {
            call->query = query_of(argument);
        } else if (starts_with(argument, call->language->option)) {
            call->compiler = argument + strlen(call->language->option);
        } else {
            words_add(&call->arguments, argument);
            if (is_listed(options_with_a_value, argument) && arguments[1])
                words_add(&call->arguments, *++arguments);
            call->stops_before_linking |= is_listed(options_that_stop_before_linking, argument);
            call->has_input |= argument[0] != '-' || !argument[1] || starts_with(argument, "-l") ||
                               starts_with(argument, "-Wl,");
        }
    }
}

/* The compiler may be several words, such as "ccache gcc", unless it names a file as it stands. */
static void add_compiler(struct words *command, const char *compiler) {
    if (access(compiler, X_OK) == 0 || !compiler[strspn(compiler, " \t")]) {
        words_add(command, compiler);
        return;
    }
    char *position = NULL;
    for (char *word = strtok_r(memory_copy_text(compiler), " \t", &position); word;
         word = strtok_r(NULL, " \t", &position))
        words_add(command, word);
}

static bool is_fortran(const struct call *call) {
    return call->language->setting == SETTING_FC;
}

static void add_compile_flags(struct words *command, const struct call *call, const char *headers) {
    if (call->fortran.cached_modules)
        words_add(command, memory_format("-I%s", call->fortran.cached_modules));
    words_add(command, memory_format("-I%s", headers));
    /* With mpif.h, one routine takes buffers of every type. */
    if (call->fortran.rejects_mixed_buffers)
        words_add(command, "-fallow-argument-mismatch");
}

static void add_link_flags(struct words *command, const struct call *call, const char *libraries) {
    if (call->fortran.cached_modules) {
        words_add(command, memory_format("-L%s", call->fortran.cached_modules));
        words_add(command, "-l" FORTRAN_MODULE_LIBRARY);
    }
    words_add(command, memory_format("-L%s", libraries));
    /* -Wl would split a folder's name at its commas. */
    if (strchr(libraries, ',')) {
        words_add(command, "-Xlinker");
        words_add(command, memory_format("-rpath=%s", libraries));
    } else {
        words_add(command, memory_format("-Wl,-rpath,%s", libraries));
    }
    if (is_fortran(call))
        words_add(command, "-l" FORTRAN_LIBRARY);
    words_add(command, "-l" LIBRARY);
}

static struct words assemble(const struct call *call, unsigned parts) {
    static const char *headers, *libraries;
    headers = install_path("include");
    libraries = install_path("lib");
    struct words command = {0};
    if (parts & COMPILER)
        add_compiler(&command, call->compiler);
    /* First, so that another MPI's mpi.h in one of the user's folders is not taken for ours. */
    if (parts & COMPILE_FLAGS)
        add_compile_flags(&command, call, headers);
    if (parts & USER_ARGUMENTS)
        words_add_all(&command, call->arguments.items);
    if (parts & LINK_FLAGS)
        add_link_flags(&command, call, libraries);
    if (parts & HEADER_FOLDER && call->fortran.cached_modules)
        words_add(&command, call->fortran.cached_modules);
    if (parts & HEADER_FOLDER)
        words_add(&command, headers);
    if (parts & LIBRARY_FOLDER)
        words_add(&command, libraries);
    if (parts & LIBRARY_NAME && is_fortran(call))
        words_add(&command, FORTRAN_LIBRARY);
    if (parts & LIBRARY_NAME)
        words_add(&command, LIBRARY);
    if (parts & VERSION) {
        words_add(&command, "Muster");
        words_add(&command, MUSTER_VERSION);
    }
    return command;
}

/* Quotes for the shell, in the one form that CMake also reads: -I"a b". */
static void print_word(const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=@_%";
    if (*word && !word[strspn(word, plain)]) {
        fputs(word, stdout);
        return;
    }
    int flag = starts_with(word, "-Wl,")                            ? 4
               : starts_with(word, "-I") || starts_with(word, "-L") ? 2
                                                                    : 0;
    printf("%.*s\"", flag, word);
    for (word += flag; *word; word++)
        printf(strchr("\"$`\\", *word) ? "\\%c" : "%c", *word);
    putchar('"');
}

static int show(const struct words *command) {
    for (int i = 0; i < command->count; i++) {
        print_word(command->items[i]);
        putchar(i + 1 < command->count ? ' ' : '\n');
    }
    return fflush(stdout) != 0;
}

static int run(const struct call *call, const struct words *command) {
    execvp(command->items[0], command->items);
    int cause = errno;
    fprintf(stderr,
            "muster: %s could not run the %s compiler `%s`.\n  Cause: %s.\n"
            "  To fix: install it, or name another in %s.\n",
            call->wrapper, call->language->name, command->items[0],
            cause == ENOENT ? "there is no such program" : strerror(cause),
            setting_definitions[call->language->setting].variable);
    return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

int main(int argc, char **argv) {
    static struct call call;
    static struct words command;
    if (argc < 1)
        return STATUS_USAGE;
    if (config_load_files())
        error_fatal(error_fix(), "%s", error_cause());
    call.wrapper = basename(argv[0]);
    call.language = language_of(call.wrapper);
    call.compiler = compiler_of(call.language);
    read_arguments(&call, argv + 1);
    if (is_fortran(&call)) {
        add_compiler(&command, call.compiler);
        call.fortran = fortran_prepare((const char **)command.items);
    }

    unsigned parts = call.query ? call.query->parts : WHOLE_COMMAND;
    /* With no input, as in `mpicc -v`, a library would make the compiler try to link. */
    if (parts == WHOLE_COMMAND && (call.stops_before_linking || !(call.has_input || call.query)))
        parts = COMPILE_COMMAND;
    command = assemble(&call, parts);
    return call.query ? show(&command) : run(&call, &command);
}
