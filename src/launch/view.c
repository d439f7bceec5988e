#include "launch/view.h"

#include <string.h>
#include <uthash.h>

#include "base/memory.h"
#include "job/statement.h"
#include "launch/inspection.h"

enum { MOST_GROUPS = 8, MOST_ITEMS = 6 };

#define NUMBER "-0123456789"

struct member {
    char *text; /* NULL without a sighting */
    const char *host;
    int awaited;
    struct member *next; /* in its group */
    int walk;            /* 1 + the rank from which the search for a cycle first came here */
};

struct group {
    char *key;
    struct member *first, *last;
    int count;
    UT_hash_handle hh;
};

struct view {
    int size;
    struct member members[];
};

struct view *view_create(int size) {
    struct view *view = memory_zeroed(1, sizeof *view + (size_t)size * sizeof *view->members);
    view->size = size;
    return view;
}

void view_set(struct view *view, int rank, const char *host, int awaited, const char *text) {
    free(view->members[rank].text);
    view->members[rank] =
        (struct member){.text = memory_copy_text(text), .host = host, .awaited = awaited};
}

void view_add(struct view *view, const char *host, const void *sightings, size_t size) {
    struct sighting sighting;
    for (size_t at = 0; size - at > sizeof sighting;) {
        const char *text = (const char *)sightings + at + sizeof sighting;
        const char *end = memchr(text, '\0', size - at - sizeof sighting);
        memcpy(&sighting, text - sizeof sighting, sizeof sighting);
        if (!end || sighting.rank < 0 || sighting.rank >= view->size)
            return;
        view_set(view, sighting.rank, host, sighting.awaited, text);
        at += sizeof sighting + (size_t)(end + 1 - text);
    }
}

static const char *text_of(const struct member *member) {
    return member->text ? member->text : "no answer from the host\n";
}

static char *without_numbers(const char *text) {
    char *key = memory_copy_text(text), *end = key;
    while (*text)
        if ((*end++ = *text++) == STATEMENT_MARK)
            text += strspn(text, NUMBER);
    *end = '\0';
    return key;
}

/* In the order of their lowest ranks. */
static struct group *make_groups(struct view *view, bool exactly) {
    struct group *groups = NULL, *group;
    for (struct member *member = view->members; member < view->members + view->size; member++) {
        char *key = (exactly ? memory_copy_text : without_numbers)(text_of(member));
        HASH_FIND_STR(groups, key, group);
        if (group) {
            free(key);
            group->last->next = member;
        } else {
            group = memory_duplicate(&(struct group){.key = key, .first = member}, sizeof *group);
            HASH_ADD_KEYPTR(hh, groups, key, strlen(key), group);
        }
        member->next = NULL;
        group->last = member;
        group->count++;
    }
    return groups;
}

static void free_groups(struct group *groups) {
    struct group *group = groups;
    HASH_CLEAR(hh, groups);
    while (group) {
        struct group *next = group->hh.next;
        free(group->key);
        free(group);
        group = next;
    }
}

static void print_ranks(const struct view *view, const struct group *group, FILE *output) {
    const struct member *member = group->first;
    const char *host = member->host;
    fputs(group->count > 1 ? "  Ranks " : "  Rank ", output);
    for (int items = 0; member && items < MOST_ITEMS; items++, member = member->next) {
        const struct member *first = member;
        while (member->next == member + 1)
            member++;
        fprintf(output, "%s%td", items ? ", " : "", first - view->members);
        if (member != first)
            fprintf(output, "-%td", member - view->members);
    }
    if (member)
        fprintf(output, ", ... (%d in all)", group->count);
    for (member = group->first; member && member->host == host;)
        member = member->next;
    if (host)
        fprintf(output, " on %s%s", host, member ? " and elsewhere" : "");
    fputs(": ", output);
}

static long number_of(const struct member *member, int position) {
    const char *text = member->text;
    for (int i = 0; i <= position; i++)
        text = strchr(text, STATEMENT_MARK) + 1;
    return strtol(text, NULL, 10);
}

/* One number if the group agrees, else those of its first members. */
static void print_numbers(const struct member *first, int position, FILE *output) {
    const struct member *member = first;
    while (member && number_of(member, position) == number_of(first, position))
        member = member->next;
    if (!member) {
        fprintf(output, "%ld", number_of(first, position));
        return;
    }
    member = first;
    for (int items = 0; member && items < MOST_ITEMS; items++, member = member->next)
        fprintf(output, "%s%ld", items ? ", " : "[", number_of(member, position));
    fputs(member ? ", ...]" : "]", output);
}

static void print_lines(const char *text, const struct member *members, FILE *output) {
    for (int position = 0; *text; text++) {
        if (*text == STATEMENT_MARK && members) {
            print_numbers(members, position++, output);
            text += strspn(text + 1, NUMBER);
        } else if (*text != '\n') {
            fputc((unsigned char)*text < ' ' ? '?' : *text, output);
        } else if (text[1]) {
            fputs("\n      ", output);
        }
    }
    fputc('\n', output);
}

void view_print_lines(const char *text, FILE *output) {
    print_lines(text, NULL, output);
}

static int awaited_by(const struct view *view, int rank) {
    const struct member *member = &view->members[rank];
    return member->text && member->awaited < view->size ? member->awaited : -1;
}

/* A rank on a cycle, or -1. */
static int find_cycle(struct view *view) {
    for (int start = 0; start < view->size; start++) {
        int rank = start;
        for (; rank >= 0 && !view->members[rank].walk; rank = awaited_by(view, rank))
            view->members[rank].walk = start + 1;
        if (rank >= 0 && view->members[rank].walk == start + 1)
            return rank;
    }
    return -1;
}

static void print_cycle(const struct view *view, int first, FILE *output) {
    int length = 0, rank = first;
    fputs("  Who waits for whom: ", output);
    do {
        if (length++ < MOST_ITEMS)
            fprintf(output, "%d -> ", rank);
    } while ((rank = awaited_by(view, rank)) != first);
    if (length > MOST_ITEMS)
        fprintf(output, "... -> %d (a cycle of %d ranks)\n", first, length);
    else
        fprintf(output, "%d\n", first);
}

static int by_size(const struct group *first, const struct group *second) {
    return first->count - second->count;
}

static void print_groups(struct view *view, FILE *output) {
    struct group *groups = make_groups(view, true);
    if (HASH_COUNT(groups) > MOST_GROUPS / 2) {
        free_groups(groups);
        groups = make_groups(view, false);
    }
    int left = (int)HASH_COUNT(groups), shown = 0, hidden_ranks = 0;
    if (left > MOST_GROUPS) /* the rare states tell most, and the commonest is the norm */
        HASH_SORT(groups, by_size);
    for (const struct group *group = groups; group; group = group->hh.next, left--) {
        if (++shown >= MOST_GROUPS && left > 1) {
            hidden_ranks += group->count;
            continue;
        }
        print_ranks(view, group, output);
        print_lines(text_of(group->first), group->first, output);
    }
    if (hidden_ranks)
        fprintf(output, "  Not shown: %d of the ranks, in other states\n", hidden_ranks);
    free_groups(groups);
}

char *view_finish(struct view *view) {
    char *text = NULL;
    size_t size;
    FILE *output = open_memstream(&text, &size);
    if (output) {
        int on_cycle = find_cycle(view);
        if (on_cycle >= 0)
            print_cycle(view, on_cycle, output);
        print_groups(view, output);
        fclose(output);
    }
    for (int rank = 0; rank < view->size; rank++)
        free(view->members[rank].text);
    free(view);
    return text ? text : memory_copy_text("");
}
