#include "launch/options.h"

#include <string.h>

#include "base/memory.h"
#include "base/settings.h"
#include "base/spelling.h"
#include "job/aliases.h"
#include "job/config.h"
#include "launch/appfile.h"
#include "launch/environment.h"
#include "launch/profile_request.h"

/* One use of an option. */
struct use {
    struct options *options;
    struct section *section;
    const char *spelling;
    const char *name; /* the spelling without its dashes */
    const char *values[2];
};

static enum error read_count(const struct use *use, int *count) {
    if (word_to_number(use->values[0], count) && *count >= 1 && *count <= MOST_RANKS)
        return ERROR_NONE;
    return error_set(ERROR_ARG, NULL, "%s takes a number from 1 to %d, not \"%s\"", use->spelling,
                     MOST_RANKS, use->values[0]);
}

static enum error take_ranks(const struct use *use) {
    return read_count(use, &use->section->ranks);
}

static enum error take_ranks_per_host(const struct use *use) {
    return read_count(use, &use->section->ranks_per_host);
}

static enum error take_word_count(const struct use *use) {
    return read_count(use, &use->section->word_count);
}

static enum error take_universe_size(const struct use *use) {
    setenv("MPIEXEC_UNIVERSE_SIZE", use->values[0], true);
    return read_count(use, &(int){0});
}

static enum error take_one_per_host(const struct use *use) {
    use->section->ranks_per_host = 1;
    return ERROR_NONE;
}

static enum error add_hosts(const struct use *use, struct hostlist *list,
                            enum error (*add)(struct hostlist *list, const char *source)) {
    int before = (int)HASH_COUNT(list->entries);
    enum error error = add(list, use->values[0]);
    use->options->listed_hosts += (int)HASH_COUNT(list->entries) - before;
    if (!error && use->options->listed_hosts > MOST_LISTED_HOSTS)
        return error_set(ERROR_ARG, "give a list once, before the first program",
                         "the lists name more than %d hosts in all", MOST_LISTED_HOSTS);
    return error;
}

static enum error take_hosts(const struct use *use) {
    return add_hosts(use, &use->section->hosts, hostlist_add);
}

static enum error take_hostfile(const struct use *use) {
    return add_hosts(use, &use->section->hostfile, hostlist_read_file);
}

static enum error take_folder(const struct use *use) {
    use->section->program.folder = use->values[0];
    return ERROR_NONE;
}

static enum error take_common_folder(const struct use *use) {
    use->options->folder = use->values[0];
    return ERROR_NONE;
}

static enum error give_setting(const struct use *use, enum setting setting, const char *value) {
    if (setting_check_text(setting, value))
        return error_set(ERROR_ARG, NULL, "through %s, %s", use->spelling, error_cause());
    setenv(setting_definitions[setting].variable, value, true);
    return ERROR_NONE;
}

static enum error give_alias(const struct use *use, const struct alias *alias, const char *given) {
    char *value = alias_translate(alias, use->values[0] ? use->values[0] : "", given);
    enum error error = value && *value ? give_setting(use, alias->setting, value) : ERROR_NONE;
    if (!value)
        words_add(&use->options->ignored,
                  memory_format(use->values[0] ? "%s %s" : "%s", use->spelling, use->values[0]));
    free(value);
    return error;
}

/* Takes NAME VALUE, NAME=VALUE, or NAME alone for its value here. */
static enum error assign(const struct use *use, struct words *assignments) {
    const char *text = use->values[0];
    int length = (int)strcspn(text, "=");
    if (!length)
        return error_set(ERROR_ARG, NULL, "%s needs the name of a variable", use->spelling);
    char *name = memory_format("%.*s", length, text);
    const char *value = text[length] ? text + length + 1 : use->values[1];
    if (!value)
        value = getenv(name);
    if (value)
        words_add(assignments, memory_format("%s=%s", name, value));
    /* Agents read settings too, and all ranks must agree on them. */
    const struct alias *alias = value ? alias_of_variable(name, length) : NULL;
    enum error error = alias ? give_alias(use, alias, value) : ERROR_NONE;
    if (value && strncmp(name, "MUSTER_", 7) == 0 && !error)
        error = config_check_variable(name);
    if (value && (strncmp(name, "MUSTER_", 7) == 0 || strncmp(name, "MPIEXEC_", 8) == 0))
        setenv(name, value, true);
    free(name);
    return error;
}

static enum error take_variable(const struct use *use) {
    return assign(use, &use->section->program.assignments);
}

static enum error take_common_variable(const struct use *use) {
    return assign(use, &use->options->assignments);
}

/* -envlist A,B and -envnone, or with a g for every program. */
static enum error take_only_variables(const struct use *use) {
    bool is_common = *use->name == 'g';
    char *names = memory_copy_text(use->values[0] ? use->values[0] : "");
    enum error error = ERROR_NONE;
    *(is_common ? &use->options->is_isolated : &use->section->program.is_isolated) = true;
    for (char *rest = names, *name; !error && (name = strtok_r(rest, ", ", &rest));) {
        struct use one = {use->options, use->section, use->spelling, use->name, {name, NULL}};
        error = is_common ? take_common_variable(&one) : take_variable(&one);
    }
    free(names);
    return error;
}

static enum error take_setting(const struct use *use) {
    const char *text = use->values[0];
    const char *equals = strchr(text, '=');
    if (!equals)
        return error_set(ERROR_ARG, NULL, "%s takes NAME=VALUE, not \"%s\"", use->spelling, text);
    char name[SPELLING_SIZE];
    enum setting setting;
    snprintf(name, sizeof name, "%.*s", (int)(equals - text), text);
    return setting_find(name, &setting) ? ERROR_ARG : give_setting(use, setting, equals + 1);
}

/* For an option that has the name of a setting. */
static enum error take_namesake(const struct use *use) {
    enum setting setting;
    if (setting_find(use->name, &setting))
        return ERROR_ARG;
    return give_setting(use, setting, use->values[0] ? use->values[0] : "on");
}

static enum error take_parameter(const struct use *use) {
    const char *text = use->values[0], *equals = strchr(text, '=');
    const char *value = equals ? equals + 1 : use->values[1];
    char *variable = memory_format("OMPI_MCA_%s", text);
    const struct alias *alias = alias_of_variable(variable, (int)strcspn(variable, "="));
    free(variable);
    return give_alias(use, alias, value);
}

static enum error take_program_file(const struct use *use) {
    if (use->options->file_words.count || use->options->program_file)
        return error_set(ERROR_ARG, NULL, "%s can be given only once", use->spelling);
    use->options->program_file = use->values[0];
    return ERROR_NONE;
}

static enum error take_dry_run(const struct use *use) {
    use->options->is_dry_run = true;
    return ERROR_NONE;
}

static enum error take_plain(const struct use *use) {
    use->options->is_plain = true;
    environment_make_job_plain();
    return ERROR_NONE;
}

static enum error take_keep_mpi(const struct use *use) {
    use->options->keep_mpi = true;
    return ERROR_NONE;
}

static enum error take_profile(const struct use *use) {
    return profile_request(use->values[0]);
}

static enum error take_help(const struct use *use) {
    use->options->wants_help = true;
    return ERROR_NONE;
}

static enum error take_version(const struct use *use) {
    use->options->wants_version = true;
    return ERROR_NONE;
}

static const struct option {
    const char *names;  /* each takes one dash or two */
    const char *values; /* a word for each value that follows */
    enum error (*take)(const struct use *use);
    const char *help; /* NULL to leave it out */
} table[] = {
    {"n np c", "N", take_ranks, "start N ranks (default: one per core, or per slot of the hosts)"},
    {"host hosts H", "LIST", take_hosts, "run on these hosts: a,b:4,node[01-16]"},
    {"hostfile machinefile f", "FILE", take_hostfile, "run on the hosts in FILE, one to a line"},
    {"ppn N npernode perhost grr", "N", take_ranks_per_host, "put N ranks on each host in turn"},
    {"words", "N", take_word_count, NULL},
    {"usize", "N", take_universe_size, "set MPI_UNIVERSE_SIZE (default: the slots of the hosts)"},
    {"pernode", "", take_one_per_host, NULL},
    {"wdir wd", "FOLDER", take_folder, "run this program in FOLDER"},
    {"gwdir", "FOLDER", take_common_folder, "run every program in FOLDER"},
    {"x", "NAME[=VALUE]", take_variable, "set a variable for this program"},
    {"env", "NAME VALUE", take_variable, "the same"},
    {"genv", "NAME VALUE", take_common_variable, "set a variable for every program"},
    {"set", "NAME=VALUE", take_setting, "change a setting, as in net=tcp"},
    {"envlist genvlist", "NAMES", take_only_variables, NULL},
    {"envnone genvnone", "", take_only_variables, NULL},
    {"app configfile", "FILE", take_program_file, "run the programs in FILE, one to a line"},
    {"map-by", "POLICY", take_namesake,
     "deal ranks by node, core, numa, ppr:N:package, dist:DEVICE..."},
    {"rank-by", "POLICY", take_namesake, "number them by slot, node, fill, span or an object"},
    {"bind-to", "OBJECT", take_namesake,
     "pin them to none, hwthread, core, l3cache, numa or package"},
    {"cpus-per-rank", "N", take_namesake, "give each N cores, as --map-by core:PE=N does"},
    {"gpus-per-rank", "N", take_namesake, "show each only the N NVIDIA GPUs nearest to it"},
    {"cpu-set", "LIST", take_namesake, "use only these cores of each host: 0-3,8"},
    {"use-hwthread-cpus", "", take_namesake, "count hardware threads in place of cores"},
    {"oversubscribe", "", take_namesake, "let even ranks that are bound to cores share them"},
    {"rankfile", "FILE", take_namesake, "take each rank's host and cores from FILE"},
    {"report-bindings", "", take_namesake, "print each rank's CPUs"},
    {"dry-run do-not-launch", "", take_dry_run, "draw the placement, and start no rank"},
    {"topology", "FILE", take_namesake, "place ranks on this hwloc XML or synthetic machine"},
    {"label", "PATTERN", take_namesake, "start each line of output with this: '[%r] ' (or -l)"},
    {"timestamp-output", "", take_namesake, "start each line with the time"},
    {"merge-stderr-to-stdout", "", take_namesake, NULL},
    {"output-file", "PATTERN", take_namesake, "send standard output to files: out.%r"},
    {"error-file", "PATTERN", take_namesake, "the same for standard error"},
    {"stdin", "RANK", take_namesake, "give standard input to this rank, to all or to none"},
    {"timeout", "SECONDS", take_namesake, "end the job after this time (or MPIEXEC_TIMEOUT)"},
    {"launcher-exec", "COMMAND", take_namesake, "use this in place of ssh"},
    {"plain", "", take_plain, NULL},
    {"keep-mpi", "", take_keep_mpi, "leave programs of the MPICH family on their own MPI"},
    {"check", "", take_namesake, "catch mismatched collectives and datatypes, and leaked requests"},
    {"profile", "[=FILE.html]", take_profile, "show where the time in MPI goes; also as a page"},
    {"help h", "", take_help, "show this text"},
    {"version V", "", take_version, "show the version"},
    {"mca gmca omca prtemca pmixmca", "NAME VALUE", take_parameter, NULL},
};

/* Sets option or alias, whichever has the name nearest to the word. */
static void find_nearest(struct spelling *spelling, const struct option **option,
                         const struct alias **alias) {
    for (const struct option *each = table; each < table + COUNT_OF(table); each++)
        if (spelling_try(spelling, each->names))
            *option = each;
    for (const struct alias *each = aliases; each < aliases + alias_count; each++)
        if (spelling_try(spelling, each->options))
            *alias = each;
}

static const char *dashes(int name_length) {
    return name_length > 2 ? "--" : "-";
}

/* Reads the option at *cursor, and moves past it and its values. */
static enum error read_option(char ***cursor, struct options *options, struct section *section) {
    const char *word = *(*cursor)++;
    const char *equals = strchr(word, '=');
    char spelling[SPELLING_SIZE];
    snprintf(spelling, sizeof spelling, "%.*s", (int)strcspn(word, "="), word);
    struct spelling name = {.word = spelling + (spelling[1] == '-' ? 2 : 1)};
    const struct option *option = table;
    const struct alias *alias = NULL;
    find_nearest(&name, &option, &alias);
    if (!spelling_is_right(&name))
        return error_set(ERROR_ARG, "see `mpiexec --help` for the options",
                         "there is no option %s; the nearest is %s%s", spelling,
                         dashes((int)strlen(name.nearest)), name.nearest);
    struct use use = {options, section, spelling, name.word, {equals ? equals + 1 : NULL, NULL}};
    const char *values = !alias ? option->values : alias->value_count ? "VALUE" : "";
    int wanted = !*values ? 0 : strchr(values, ' ') ? 2 : 1;
    if (*values == '[') /* a value that may follow "=" */
        wanted = equals != NULL;
    if (equals && !wanted)
        return error_set(ERROR_ARG, NULL, "%s takes no value", spelling);
    for (int i = equals != NULL; i < wanted && !(i == 1 && strchr(use.values[0], '=')); i++) {
        if (!**cursor)
            return error_set(ERROR_ARG, NULL, "%s must be followed by %s", spelling, values);
        use.values[i] = *(*cursor)++;
    }
    return alias ? give_alias(&use, alias, wanted ? use.values[0] : "on") : option->take(&use);
}

/* The file's words take the place of the command line, whose variables hold for all its programs.
 */
static enum error enter_program_file(char ***cursor, struct options *options,
                                     struct section *section) {
    const char *path = options->program_file;
    options->program_file = NULL;
    if (**cursor)
        return error_set(ERROR_ARG, "move it into the file",
                         "%s gives the programs, but \"%s\" follows", path, **cursor);
    words_add_all(&options->assignments, section->program.assignments.items);
    if (section->program.folder)
        options->folder = section->program.folder;
    enum error error = appfile_read(path, &options->file_words);
    if (!error)
        *cursor = options->file_words.items;
    return error;
}

static bool is_option(const char *word) {
    return word && *word == '-' && strcmp(word, "--") != 0;
}

static enum error read_section(char ***cursor, struct options *options) {
    options->sections = memory_resize(options->sections, (size_t)options->section_count + 1,
                                      sizeof *options->sections);
    struct section *section = &options->sections[options->section_count++];
    *section = (struct section){0};
    while (is_option(**cursor)) {
        enum error error = read_option(cursor, options, section);
        if (!error && options->program_file && !is_option(**cursor))
            error = enter_program_file(cursor, options, section);
        else if (options->file_words.count && **cursor && strcmp(**cursor, ":") == 0)
            ++*cursor; /* a line of options alone */
        if (error || options->wants_help || options->wants_version)
            return error;
    }
    *cursor += **cursor && strcmp(**cursor, "--") == 0;
    for (int left = section->word_count; **cursor && (left-- > 0 || strcmp(**cursor, ":") != 0);
         ++*cursor)
        words_add(&section->program.arguments, **cursor);
    if (section->program.arguments.count)
        return ERROR_NONE;
    return error_set(
        ERROR_ARG, "name one, as in `mpiexec -n 4 ./solver`; --help lists the options", "%s",
        options->section_count > 1 ? "no program follows \":\"" : "no program is given");
}

enum error options_read(char **arguments, struct options *options) {
    *options = (struct options){.folder = ""};
    enum error error = ERROR_NONE;
    while (!error) {
        error = read_section(&arguments, options);
        if (options->wants_help || options->wants_version || !*arguments++)
            break;
    }
    return error;
}

enum error options_offer_default_hostfile(struct options *options) {
    struct section *first = &options->sections[0];
    const char *path = setting_text(SETTING_HOSTFILE);
    bool is_needed = *path && !first->hosts.entries && !first->hostfile.entries;
    return is_needed ? hostlist_read_file(&first->hostfile, path) : ERROR_NONE;
}

static void print_option(FILE *output, const struct option *option) {
    int column = 0;
    for (const char *name = option->names; *name; name += *name == ' ') {
        int length = (int)strcspn(name, " ");
        column += fprintf(output, "%s%s%.*s", column ? ", " : "  ", dashes(length), length, name);
        name += length;
    }
    column += fprintf(output, "%s%s", *option->values == '[' ? "" : " ", option->values);
    if (column > 29)
        column = 0, fputc('\n', output);
    fprintf(output, "%*s%s\n", 31 - column, "", option->help);
}

void options_print_help(FILE *output) {
    fputs("Usage: mpiexec [OPTION...] PROGRAM [ARGUMENT...] [: [OPTION...] PROGRAM ...]\n"
          "Runs the programs as the ranks of one MPI job.\n\n"
          "Options, with one dash or two:\n",
          output);
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (table[i].help)
            print_option(output, &table[i]);
    fputs("\n`muster info` lists the settings, and `man mpiexec` explains them.\n", output);
}
