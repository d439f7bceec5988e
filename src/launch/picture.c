#include "launch/picture.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { WIDTH = 92 };

/* Writes rising numbers as 0-3,8. */
struct ranges {
    FILE *stream;
    char *text;
    size_t size;
    int first, last; /* of the range not yet written; -1 before any */
};

static void open_ranges(struct ranges *ranges) {
    *ranges = (struct ranges){.first = -1};
    ranges->stream = open_memstream(&ranges->text, &ranges->size);
}

static void write_range(struct ranges *ranges, const char *after) {
    if (ranges->first >= 0 && ranges->first == ranges->last)
        fprintf(ranges->stream, "%d%s", ranges->first, after);
    else if (ranges->first >= 0)
        fprintf(ranges->stream, "%d-%d%s", ranges->first, ranges->last, after);
}

static void add_number(struct ranges *ranges, int number) {
    if (ranges->first < 0 || number != ranges->last + 1) {
        write_range(ranges, ",");
        ranges->first = number;
    }
    ranges->last = number;
}

/* The caller frees the text. */
static char *close_ranges(struct ranges *ranges) {
    write_range(ranges, "");
    fclose(ranges->stream);
    return ranges->text;
}

/* Those that may run on a CPU; all for -1. */
static char *list_ranks(const struct mapping *mapping, int cpu) {
    struct ranges ranges;
    open_ranges(&ranges);
    for (int local = 0; local < mapping->count; local++)
        if (cpu < 0 || cpus_have(&mapping->tenants[local].cpus, cpu))
            add_number(&ranges, mapping->tenants[local].rank);
    return close_ranges(&ranges);
}

static void draw_row(FILE *output, const struct thread *first, const struct thread *end,
                     const struct mapping *mapping) {
    int indent = fprintf(output, "  package %d  NUMA %d ", first->objects[LEVEL_PACKAGE],
                         first->objects[LEVEL_NUMA]);
    int column = indent;
    char *before = memory_copy_text("");
    for (const struct thread *thread = first; thread < end; thread++) {
        char *ranks = list_ranks(mapping, thread->cpu);
        bool changes = strcmp(ranks, before) != 0;
        if (changes && *before)
            column += fprintf(output, "]");
        if (thread == first || thread->objects[LEVEL_CORE] != thread[-1].objects[LEVEL_CORE]) {
            if (column > WIDTH)
                column = fprintf(output, "\n%*s", indent, "") - 1;
            column += fprintf(output, " ");
        }
        if (changes && *ranks)
            column += fprintf(output, "[%s: ", ranks);
        column += fprintf(output, "%c", *ranks ? 'o' : thread->is_usable ? '.' : 'x');
        free(before);
        before = ranks;
    }
    fputs(*before ? "]\n" : "\n", output);
    free(before);
}

void picture_draw(FILE *output, const char *host, const struct machine *machine,
                  const struct mapping *mapping) {
    char *ranks = list_ranks(mapping, -1);
    fprintf(output, "%s: rank%s %s%s%s%s%s; %s\n", host, mapping->count == 1 ? "" : "s", ranks,
            mapping->is_pinned ? "" : ", not pinned", mapping->is_crowded ? ", sharing CPUs" : "",
            *machine->device ? ", near " : "", machine->device, machine_summary(machine));
    free(ranks);
    for (const struct thread *first = machine->threads, *end = first; first < machine_end(machine);
         first = end) {
        while (end < machine_end(machine) &&
               end->objects[LEVEL_NUMA] == first->objects[LEVEL_NUMA] &&
               end->objects[LEVEL_PACKAGE] == first->objects[LEVEL_PACKAGE])
            end++;
        draw_row(output, first, end, mapping);
    }
}

void picture_explain(FILE *output) {
    fputs("A word is a core, a letter a hardware thread: [ranks: o] in use, . free, x not ours.\n",
          output);
}

static void print_set(FILE *output, const char *before, const char *noun, const struct cpus *set) {
    struct ranges ranges;
    open_ranges(&ranges);
    for (int number = 0; number < CPUS_MAX; number++)
        if (cpus_have(set, number))
            add_number(&ranges, number);
    char *text = close_ranges(&ranges);
    fprintf(output, "%s%s%s %s", before, noun, cpus_count(set) == 1 ? "" : "s", text);
    free(text);
}

void picture_list(FILE *output, const char *host, const struct machine *machine,
                  const struct mapping *mapping) {
    static const enum level shown[] = {LEVEL_PACKAGE, LEVEL_NUMA, LEVEL_CORE};
    for (int local = 0; local < mapping->count; local++) {
        const struct tenant *tenant = &mapping->tenants[local];
        fprintf(output, "rank %d on %s: ", tenant->rank, host);
        print_set(output, mapping->is_pinned ? "" : "not pinned, ", "CPU", &tenant->cpus);
        for (size_t i = 0; i < COUNT_OF(shown); i++) {
            struct cpus objects = {0};
            for (const struct thread *each = machine->threads; each < machine_end(machine); each++)
                if (cpus_have(&tenant->cpus, each->cpu))
                    cpus_add(&objects, each->objects[shown[i]]);
            print_set(output, i ? ", " : " (", level_name(shown[i]), &objects);
        }
        fputc(')', output);
        if (tenant->gpus)
            fprintf(output, ", GPU%s %s", strchr(tenant->gpus, ',') ? "s" : "", tenant->gpus);
        fputc('\n', output);
    }
}
