#include "launch/rankfile.h"

#include "base/memory.h"
#include "job/textfile.h"
#include "launch/this_host.h"

static const char form[] = "write each line like \"rank 0=node01 slot=0-3\"";

struct reading {
    struct words listed;
    struct rankfile *rankfile;
    int most_ranks; /* that the file has room for */
    bool has_gap;
};

static enum error read_host(const struct reading *reading, const char *text, char **host) {
    struct hostlist list = {0};
    int position;
    if (strncasecmp(text, "+n", 2) == 0 && word_to_number(text + 2, &position)) {
        if (position >= reading->listed.count)
            return error_set(ERROR_ARG, "list more with --host or --hostfile",
                             "%s is not among the job's %d hosts", text, reading->listed.count);
        *host = memory_copy_text(reading->listed.items[position]);
        return ERROR_NONE;
    }
    enum error error = hostlist_add(&list, text);
    if (!error && (HASH_COUNT(list.entries) > 1 || list.entries->has_slots))
        error = error_set(ERROR_ARG, form, "\"%.80s\" is not one host's name", text);
    if (!error)
        *host = memory_copy_text(this_host_is(list.entries->name) ? this_host_name()
                                                                  : list.entries->name);
    hostlist_clear(&list);
    return error;
}

static enum error read_line(void *owner, char *line) {
    struct reading *reading = owner;
    struct rankfile *rankfile = reading->rankfile;
    textfile_tidy(line, "=:,;-");
    if (!*line)
        return ERROR_NONE;
    bool is_sound = strncasecmp(line, "rank", 4) == 0;
    char *rest = is_sound ? line + 4 + (line[4] == ' ') : NULL;
    const char *number = strsep(&rest, "="), *host = strsep(&rest, " "), *key = strsep(&rest, "=");
    int rank;
    if (!rest || !word_to_number(number, &rank) || rank >= MOST_RANKS ||
        (strcasecmp(key, "slot") != 0 && strcasecmp(key, "slots") != 0))
        return error_set(ERROR_ARG, form, "it is not a rank, a host and a slot");
    if (!*rest || rest[strspn(rest, "0123456789*:,;-")])
        return error_set(ERROR_ARG, form, "\"%.80s\" is not a list of cores", rest);
    reading->has_gap |= rank >= reading->most_ranks;
    if (rank >= reading->most_ranks)
        return ERROR_NONE;
    while (rankfile->hosts.count <= rank) {
        words_add(&rankfile->hosts, NULL);
        words_add(&rankfile->slots, NULL);
    }
    if (rankfile->hosts.items[rank])
        return error_set(ERROR_ARG, "give each rank one line", "rank %d is placed again", rank);
    rankfile->slots.items[rank] = memory_copy_text(rest);
    return read_host(reading, host, &rankfile->hosts.items[rank]);
}

enum error rankfile_read(const char *path, const struct hostlist *listed,
                         struct rankfile *rankfile) {
    struct reading reading = {.rankfile = rankfile};
    for (const struct host_entry *entry = listed->entries; entry; entry = entry->hh.next)
        words_add(&reading.listed, entry->name);
    char *text;
    enum error error = textfile_load(path, "rankfile", &text);
    if (text) {
        reading.most_ranks = (int)(strlen(text) / strlen("rank0=a slot=0")) + 1;
        error = textfile_parse(text, path, read_line, &reading);
    }
    free(text);
    free(reading.listed.items);
    int rank = 0;
    while (rank < rankfile->hosts.count && rankfile->hosts.items[rank])
        rank++;
    if (!error && (!rank || reading.has_gap || rank < rankfile->hosts.count))
        return error_set(ERROR_ARG, form, "%s has no line for rank %d", path, rank);
    return error;
}
