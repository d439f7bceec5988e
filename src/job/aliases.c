#include "job/aliases.h"

#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/words.h"

#define SWITCH "on>on|off>off"

/* Values that no list of cases can translate. */
static const char PORTS[] = "ports", FIRST_COMMAND[] = "command";

const struct alias aliases[] = {
#define ALIAS(options, value_count, variables, setting, values)                                    \
    {options, value_count, variables, setting, values},
#include "job/aliases.def"
#undef ALIAS
};

const int alias_count = COUNT_OF(aliases);

static bool starts_with(const char *text, const char *prefix) {
    return *text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool lists(const char *names, const char *name, int length, bool is_parameter) {
    for (; *names; names += *names == ' ') {
        int size = (int)strcspn(names, " ");
        bool is_open = names[size - 1] == '*';
        if ((*names < 'A' || *names > 'Z') == is_parameter &&
            (is_open ? length >= size - 1 : length == size) &&
            strncmp(names, name, (size_t)(size - is_open)) == 0)
            return true;
        names += size;
    }
    return false;
}

const struct alias *alias_of_variable(const char *name, int length) {
    bool is_parameter = starts_with(name, "OMPI_MCA_") || starts_with(name, "PRTE_MCA_");
    int skipped = is_parameter ? (int)strlen("OMPI_MCA_") : 0;
    if (!is_parameter && !starts_with(name, "MPI") && !starts_with(name, "I_MPI_") &&
        !starts_with(name, "HYDRA_"))
        return NULL;
    for (const struct alias *alias = aliases; alias < aliases + alias_count; alias++)
        if (lists(alias->variables, name + skipped, length - skipped, is_parameter))
            return alias;
    return NULL;
}

static bool matches(const char *pattern, const char *given) {
    if (strcmp(pattern, "on") == 0)
        return word_is_one_of(given, (const char *[]){"1", "on", "yes", "true", "enable", NULL});
    if (strcmp(pattern, "off") == 0)
        return word_is_one_of(given, (const char *[]){"0", "off", "no", "false", "disable", NULL});
    if (*pattern == '#') /* "#," is a list of them */
        return *given && !given[strspn(given, pattern[1] ? "0123456789,-" : "0123456789")];
    return *pattern == '*' || strcasecmp(pattern, given) == 0;
}

static char *translate_by_cases(const char *values, const char *given) {
    char *cases = memory_copy_text(values), *result = NULL;
    for (char *rest = cases, *ours; !result && (ours = strsep(&rest, "|"));) {
        const char *pattern = strsep(&ours, ">");
        if (!ours || !matches(pattern, given))
            continue;
        const char *before = strsep(&ours, "$");
        result = memory_format("%s%s%s", before, ours ? given : "", ours ? ours : "");
    }
    free(cases);
    return result;
}

/* Open MPI gives a range in two parameters, which may come in either order. */
static char *translate_ports(const char *name, const char *given) {
    static int64_t first = 1024, count = UINT16_MAX;
    if (!matches("#", given))
        return memory_copy_text(given);
    *(strstr(name, "_min_") ? &first : &count) = min64(strtoll(given, NULL, 10), INT32_MAX);
    return memory_format("%d:%d", (int)first, (int)min64(first + count - 1, UINT16_MAX));
}

char *alias_translate(const struct alias *alias, const char *name, const char *given) {
    if (alias->values == PORTS)
        return translate_ports(name, given);
    if (alias->values != FIRST_COMMAND)
        return translate_by_cases(alias->values, given);
    const char *others = strstr(given, " : "); /* as in "ssh : rsh" */
    return memory_format("%.*s", (int)(others ? (size_t)(others - given) : strlen(given)), given);
}
