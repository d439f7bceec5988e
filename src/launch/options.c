#include "launch/options.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/settings.h"

enum { MAX_RANKS = 1 << 24, NAME_SIZE = 64 };

/* One use of an option. */
struct use {
    struct options *options;
    struct section *section;
    const char *spelling;
    const char *values[2];
};

static enum error read_count(const struct use *use, int *count) {
    if (word_to_number(use->values[0], count) && *count >= 1 && *count <= MAX_RANKS)
        return ERROR_NONE;
    return error_set(ERROR_ARG, NULL, "%s takes a number from 1 to %d, not \"%s\"", use->spelling,
                     MAX_RANKS, use->values[0]);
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

static enum error take_hosts(const struct use *use) {
    return hostlist_add(&use->section->hosts, use->values[0]);
}

static enum error take_hostfile(const struct use *use) {
    return hostlist_read_file(&use->section->hostfile, use->values[0]);
}

static enum error take_folder(const struct use *use) {
    use->section->program.folder = use->values[0];
    return ERROR_NONE;
}

static enum error take_common_folder(const struct use *use) {
    use->options->folder = use->values[0];
    return ERROR_NONE;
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
    if (value && (strncmp(name, "MUSTER_", 7) == 0 || strncmp(name, "MPIEXEC_", 8) == 0))
        setenv(name, value, true);
    free(name);
    return ERROR_NONE;
}

static enum error take_variable(const struct use *use) {
    return assign(use, &use->section->program.assignments);
}

static enum error take_common_variable(const struct use *use) {
    return assign(use, &use->options->assignments);
}

/* How many letters must be added, dropped or changed to turn one word into the other. */
static int distance(const char *word, const char *other, int other_length) {
    int row[NAME_SIZE + 1] = {0};
    other_length = (int)min64(other_length, NAME_SIZE);
    for (int j = 0; j <= other_length; j++)
        row[j] = j;
    for (; *word; word++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= other_length; j++) {
            int changed = diagonal + (*word != other[j - 1]);
            diagonal = row[j];
            row[j] = (int)min64(changed, min64(row[j], row[j - 1]) + 1);
        }
    }
    return row[other_length];
}

static enum error take_setting(const struct use *use) {
    const char *text = use->values[0];
    const char *equals = strchr(text, '=');
    if (!equals)
        return error_set(ERROR_ARG, NULL, "%s takes NAME=VALUE, not \"%s\"", use->spelling, text);
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%s%.*s", strncasecmp(text, "MUSTER_", 7) ? "MUSTER_" : "",
             (int)(equals - text), text);
    for (char *letter = name; *letter; letter++)
        *letter = (char)(*letter == '-' ? '_' : toupper((unsigned char)*letter));
    const char *nearest = setting_definitions[0].variable;
    for (enum setting setting = 1; setting < SETTING_COUNT; setting++) {
        const char *variable = setting_definitions[setting].variable;
        if (distance(name, variable, (int)strlen(variable)) <
            distance(name, nearest, (int)strlen(nearest)))
            nearest = variable;
    }
    if (strcmp(name, nearest) != 0)
        return error_set(ERROR_ARG, "`muster info` lists the settings",
                         "there is no setting %s; the nearest is %s", name, nearest);
    setenv(name, equals + 1, true);
    return ERROR_NONE;
}

static enum error take_remote_shell(const struct use *use) {
    setenv(setting_definitions[SETTING_LAUNCHER_EXEC].variable, use->values[0], true);
    return ERROR_NONE;
}

static enum error read_timeout(const char *source, const char *text, int *seconds) {
    if (word_to_number(text, seconds))
        return ERROR_NONE;
    return error_set(ERROR_ARG, NULL, "%s takes a number of seconds, not \"%s\"", source, text);
}

static enum error take_timeout(const struct use *use) {
    return read_timeout(use->spelling, use->values[0], &use->options->timeout);
}

static enum error take_keep_mpi(const struct use *use) {
    use->options->keep_mpi = true;
    return ERROR_NONE;
}

static enum error take_help(const struct use *use) {
    use->options->wants_help = true;
    return ERROR_NONE;
}

static enum error take_version(const struct use *use) {
    use->options->wants_version = true;
    return ERROR_NONE;
}

static enum error ignore_with_note(const struct use *use) {
    words_add(&use->options->ignored, memory_format("%s %s", use->spelling, use->values[0]));
    return ERROR_NONE;
}

static enum error take_binding(const struct use *use) {
    if (strcasecmp(use->values[0], "none") != 0)
        return ignore_with_note(use);
    setenv(setting_definitions[SETTING_PIN].variable, "never", true);
    return ERROR_NONE;
}

static enum error take_starter(const struct use *use) {
    return strcmp(use->values[0], "ssh") == 0 ? ERROR_NONE : ignore_with_note(use);
}

static const struct option {
    const char *names;                         /* each takes one dash or two */
    const char *values;                        /* a word for each value that follows */
    enum error (*take)(const struct use *use); /* NULL when it asks for what we do anyway */
    const char *help;                          /* NULL to leave it out */
} table[] = {
    {"n np c", "N", take_ranks, "start N ranks (default: one per core, or per slot of the hosts)"},
    {"host hosts H", "LIST", take_hosts, "run on these hosts: a,b:4,node[01-16]"},
    {"hostfile machinefile f", "FILE", take_hostfile, "run on the hosts in FILE, one to a line"},
    {"ppn N npernode perhost", "N", take_ranks_per_host, "put N ranks on each host in turn"},
    {"words", "N", take_word_count, NULL},
    {"usize", "N", take_universe_size, "set MPI_UNIVERSE_SIZE (default: the slots of the hosts)"},
    {"pernode", "", take_one_per_host, NULL},
    {"wdir wd", "FOLDER", take_folder, "run this program in FOLDER"},
    {"gwdir", "FOLDER", take_common_folder, "run every program in FOLDER"},
    {"x", "NAME[=VALUE]", take_variable, "set a variable for this program"},
    {"env", "NAME VALUE", take_variable, "the same"},
    {"genv", "NAME VALUE", take_common_variable, "set a variable for every program"},
    {"set", "NAME=VALUE", take_setting, "change a setting, as in net=tcp"},
    {"bind-to", "none", take_binding, "never pin ranks to cores"},
    {"timeout", "SECONDS", take_timeout, "end the job after this time (or MPIEXEC_TIMEOUT)"},
    {"launcher-exec bootstrap-exec", "COMMAND", take_remote_shell, "use this in place of ssh"},
    {"keep-mpi", "", take_keep_mpi, "leave programs of the MPICH family on their own MPI"},
    {"help h", "", take_help, "show this text"},
    {"version V", "", take_version, "show the version"},
    {"oversubscribe allow-run-as-root genvall envall quiet q", "", NULL, NULL},
    {"use-hwthread-cpus disable-x enable-mpirun-prefix-by-default noprefix", "", NULL, NULL},
    {"prefix", "FOLDER", NULL, NULL},
    {"launcher bootstrap", "NAME", take_starter, NULL},
    {"mca gmca prtemca pmixmca", "NAME VALUE", ignore_with_note, NULL},
    {"map-by rank-by", "POLICY", ignore_with_note, NULL},
};

/* The option whose name is nearest to this one. */
static const struct option *find_nearest(const char *name, char nearest[NAME_SIZE]) {
    const struct option *found = NULL;
    int best = INT32_MAX;
    for (const struct option *option = table; option < table + COUNT_OF(table) && best; option++)
        for (const char *each = option->names; *each; each += *each == ' ') {
            int length = (int)strcspn(each, " ");
            int score = distance(name, each, length);
            if (score < best) {
                best = score;
                found = option;
                snprintf(nearest, NAME_SIZE, "%.*s", length, each);
            }
            each += length;
        }
    return found;
}

static const char *dashes(int name_length) {
    return name_length > 2 ? "--" : "-";
}

/* Reads the option at *cursor, and moves past it and its values. */
static enum error read_option(char ***cursor, struct options *options, struct section *section) {
    const char *word = *(*cursor)++;
    const char *equals = strchr(word, '=');
    char spelling[NAME_SIZE], nearest[NAME_SIZE];
    snprintf(spelling, sizeof spelling, "%.*s", (int)strcspn(word, "="), word);
    const char *name = spelling + (spelling[1] == '-' ? 2 : 1);
    const struct option *option = find_nearest(name, nearest);
    if (strcmp(name, nearest) != 0)
        return error_set(ERROR_ARG, "see `mpiexec --help` for the options",
                         "there is no option %s; the nearest is %s%s", spelling,
                         dashes((int)strlen(nearest)), nearest);
    struct use use = {options, section, spelling, {equals ? equals + 1 : NULL, NULL}};
    int wanted = !*option->values ? 0 : strchr(option->values, ' ') ? 2 : 1;
    if (equals && !wanted)
        return error_set(ERROR_ARG, NULL, "%s takes no value", spelling);
    for (int i = equals != NULL; i < wanted && !(i == 1 && strchr(use.values[0], '=')); i++) {
        if (!**cursor)
            return error_set(ERROR_ARG, NULL, "%s must be followed by %s", spelling,
                             option->values);
        use.values[i] = *(*cursor)++;
    }
    return option->take ? option->take(&use) : ERROR_NONE;
}

static enum error read_section(char ***cursor, struct options *options) {
    options->sections = memory_resize(options->sections, (size_t)options->section_count + 1,
                                      sizeof *options->sections);
    struct section *section = &options->sections[options->section_count++];
    *section = (struct section){0};
    while (**cursor && ***cursor == '-' && strcmp(**cursor, "--") != 0) {
        enum error error = read_option(cursor, options, section);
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
    const char *timeout = getenv("MPIEXEC_TIMEOUT");
    enum error error = ERROR_NONE;
    if (timeout && *timeout && *timeout != '-') /* MPICH's users write -1 for none */
        error = read_timeout("MPIEXEC_TIMEOUT", timeout, &options->timeout);
    while (!error) {
        error = read_section(&arguments, options);
        if (options->wants_help || options->wants_version || !*arguments++)
            break;
    }
    return error;
}

static void print_option(FILE *output, const struct option *option) {
    int column = 0;
    for (const char *name = option->names; *name; name += *name == ' ') {
        int length = (int)strcspn(name, " ");
        column += fprintf(output, "%s%s%.*s", column ? ", " : "  ", dashes(length), length, name);
        name += length;
    }
    column += fprintf(output, " %s", option->values);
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
