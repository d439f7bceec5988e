/* The profile's page: profile_page.html, with the counts as JSON in place of its mark. */
#include <inttypes.h>
#include <stdlib.h>

#include "tool/profile.h"

#define MARK "@PROFILE@"

static const unsigned char template[] = {
#include "profile_page.inc"
    0};

/* With "<" escaped, no text can end the script element that holds it. */
static void write_text(const char *text, FILE *page) {
    fputc('"', page);
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || strchr("\"\\<>&", *text))
            fprintf(page, "\\u%04x", *text);
        else
            fputc(*text, page);
    fputc('"', page);
}

static const char *comma(size_t index) {
    return index ? "," : "";
}

static void write_command(FILE *page) {
    FILE *words = fopen("/proc/self/cmdline", "re");
    if (!words)
        return;
    char *word = NULL;
    size_t capacity = 0;
    for (size_t i = 0; getdelim(&word, &capacity, '\0', words) > 0; i++) {
        fputs(comma(i), page);
        write_text(word, page);
    }
    free(word);
    fclose(words);
}

static void write_ranks(const struct profile *profile, FILE *page) {
    for (int i = 0; i < profile->size; i++) {
        const struct profile_rank *rank = &profile->ranks[i];
        fprintf(page, "%s{\"elapsed\":%" PRId64 ",\"time\":%" PRId64 ",\"host\":", comma(i),
                rank->elapsed, rank->time);
        write_text(rank->host, page);
        fputc('}', page);
    }
}

static void write_calls(const struct profile *profile, FILE *page) {
    for (int i = 0; i < profile->call_count; i++) {
        const struct profile_call *call = &profile->calls[i];
        fprintf(page, "%s{\"name\":\"%s\",\"count\":%" PRId64 ",\"bytes\":%" PRId64 ",\"times\":[",
                comma(i), call->name, call->count, call->bytes);
        for (int rank = 0; rank < profile->size; rank++)
            fprintf(page, "%s%" PRId64, comma(rank), call->times[rank]);
        fputs("]}", page);
    }
}

/* [sender, receiver, bytes, count] for each cell that is not empty. */
static void write_map(const struct profile_cell *cells, int side, FILE *page) {
    size_t written = 0;
    for (int i = 0; i < side * side; i++)
        if (cells[i].count)
            fprintf(page, "%s[%d,%d,%" PRId64 ",%" PRId64 "]", comma(written++), i / side, i % side,
                    cells[i].bytes, cells[i].count);
}

static void write_counts(const struct profile *profile, FILE *page) {
    fprintf(page, "{\"version\":\"" MUSTER_VERSION "\",\"ranksPerCell\":%d,\"command\":[",
            profile->ranks_per_cell);
    write_command(page);
    fputs("],\"ranks\":[", page);
    write_ranks(profile, page);
    fputs("],\"calls\":[", page);
    write_calls(profile, page);
    fputs("],\"direct\":[", page);
    write_map(profile->maps[TRAFFIC_DIRECT], profile->side, page);
    fputs("],\"collective\":[", page);
    write_map(profile->maps[TRAFFIC_COLLECTIVE], profile->side, page);
    fputs("]}", page);
}

bool profile_write_page(const struct profile *profile, const char *path) {
    FILE *page = fopen(path, "we");
    if (!page)
        return false;
    const char *mark = strstr((const char *)template, MARK);
    fwrite(template, 1, mark - (const char *)template, page);
    write_counts(profile, page);
    fputs(mark + strlen(MARK), page);
    bool failed = ferror(page);
    return fclose(page) == 0 && !failed;
}
