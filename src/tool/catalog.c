#include "tool/catalog.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

enum topic {
    TOPIC_ALL,
    TOPIC_SETTINGS,
    TOPIC_MESSAGES,
    TOPIC_NETWORK,
    TOPIC_COLLECTIVES,
    TOPIC_FILES,
    TOPIC_COUNT
};

enum { NAME_SIZE = 64 };

struct item {
    const char *name, *help;
    enum topic topic; /* the category that holds it; TOPIC_COUNT for none */
    const char *choices;
};

/* Switches and not tables, whose pointers the loader would have to relocate at every start. */
static struct item counter_item(enum counter counter) {
    switch (counter) {
#define COUNTER(name, kind, topic, help)                                                           \
    case COUNTER_##name:                                                                           \
        return (struct item){"MUSTER_" #name, help, TOPIC_##topic, NULL};
#include "base/counters.def"
#undef COUNTER
    default:
        return (struct item){.name = "", .help = ""};
    }
}

static struct item event_item(enum event event) {
    switch (event) {
#define EVENT(name, topic, first, second, help)                                                    \
    case EVENT_##name:                                                                             \
        return (struct item){"MUSTER_" #name, help, TOPIC_##topic, first "|" second};
#include "base/events.def"
#undef EVENT
    default:
        return (struct item){.name = "", .help = ""};
    }
}

static struct item category_item(enum topic topic) {
    static const char texts[TOPIC_COUNT][2][48] = {
        [TOPIC_ALL] = {"MUSTER", "Everything that Muster shows to tools."},
        [TOPIC_SETTINGS] = {"MUSTER_SETTINGS", "The settings."},
        [TOPIC_MESSAGES] = {"MUSTER_MESSAGES", "Point-to-point messages, and waiting."},
        [TOPIC_NETWORK] = {"MUSTER_NETWORK", "Traffic between hosts."},
        [TOPIC_COLLECTIVES] = {"MUSTER_COLLECTIVES", "Collective operations."},
        [TOPIC_FILES] = {"MUSTER_FILES", "Reads and writes of files."}};
    return (struct item){texts[topic][0], texts[topic][1],
                         topic == TOPIC_ALL ? TOPIC_COUNT : TOPIC_ALL, NULL};
}

static struct item item_of(enum item_kind kind, int index) {
    switch (kind) {
    case ITEM_CVAR: {
        const struct setting_definition *setting = &setting_definitions[index];
        return (struct item){setting->variable, setting->help, TOPIC_SETTINGS, setting->choices};
    }
    case ITEM_PVAR:
        return counter_item(index);
    case ITEM_EVENT:
        return event_item(index);
    case ITEM_CATEGORY:
        return category_item(index);
    default:
        return (struct item){"MUSTER_PROCESS", "This process, on the clock of MPI_Wtime.",
                             TOPIC_COUNT, NULL};
    }
}

int catalog_count(enum item_kind kind) {
    static const int counts[] = {[ITEM_CVAR] = SETTING_COUNT,
                                 [ITEM_PVAR] = COUNTER_COUNT,
                                 [ITEM_EVENT] = EVENT_COUNT,
                                 [ITEM_CATEGORY] = TOPIC_COUNT,
                                 [ITEM_SOURCE] = 1};
    return counts[kind];
}

enum tool_error catalog_check(enum item_kind kind, int index) {
    return index >= 0 && index < catalog_count(kind) ? TOOL_SUCCESS : TOOL_INVALID_INDEX;
}

static void give(struct text_room room, const char *text) {
    if (!room.length)
        return;
    int size = (int)strlen(text) + 1;
    if (room.text && *room.length > 0) {
        size = (int)min64(size, *room.length);
        snprintf(room.text, (size_t)size, "%s", text);
    }
    *room.length = size;
}

enum tool_error catalog_describe(enum item_kind kind, int index, struct text_room name,
                                 struct text_room description) {
    if (catalog_check(kind, index))
        return TOOL_INVALID_INDEX;
    give(name, item_of(kind, index).name);
    give(description, item_of(kind, index).help);
    return TOOL_SUCCESS;
}

enum tool_error catalog_find(enum item_kind kind, const char *name, int *index) {
    if (!name || !index)
        return TOOL_INVALID;
    for (int i = 0; i < catalog_count(kind); i++) {
        if (strcmp(item_of(kind, i).name, name) == 0) {
            *index = i;
            return TOOL_SUCCESS;
        }
    }
    return TOOL_INVALID_NAME;
}

int catalog_members(int category, enum item_kind kind, int capacity, int *indexes) {
    int count = 0;
    for (int i = 0; i < catalog_count(kind); i++)
        if ((int)item_of(kind, i).topic == category && count++ < capacity)
            indexes[count - 1] = i;
    return count;
}

enum counter_kind catalog_counter_kind(enum counter counter) {
    static const enum counter_kind kinds[] = {
#define COUNTER(name, kind, topic, help) COUNTER_IS_##kind,
#include "base/counters.def"
#undef COUNTER
    };
    return kinds[counter];
}

int catalog_enumeration_of(enum item_kind kind, int index) {
    if (!item_of(kind, index).choices)
        return NO_ENUMERATION;
    return kind == ITEM_CVAR ? index : SETTING_COUNT + index;
}

/* Its choices are NULL when there is no such enumeration. */
static struct item enumeration_item(int enumeration) {
    if (enumeration < 0 || enumeration >= SETTING_COUNT + EVENT_COUNT)
        return (struct item){0};
    return enumeration < SETTING_COUNT ? item_of(ITEM_CVAR, enumeration)
                                       : item_of(ITEM_EVENT, enumeration - SETTING_COUNT);
}

static bool name_choice(const char *choices, int index, char *name, int size) {
    for (; index > 0 && *choices; choices++)
        index -= *choices == '|';
    if (index == 0)
        snprintf(name, (size_t)size, "%.*s", (int)strcspn(choices, "|"), choices);
    return index == 0;
}

bool catalog_name_choice(enum setting setting, int index, char *name, int size) {
    return name_choice(setting_definitions[setting].choices, index, name, size);
}

enum tool_error catalog_describe_enumeration(int enumeration, int *count, struct text_room name) {
    struct item item = enumeration_item(enumeration);
    if (!item.choices)
        return TOOL_INVALID_HANDLE;
    int choices = 1;
    for (const char *letter = item.choices; *letter; letter++)
        choices += *letter == '|';
    if (count)
        *count = choices;
    give(name, item.name);
    return TOOL_SUCCESS;
}

enum tool_error catalog_describe_choice(int enumeration, int index, int *value,
                                        struct text_room name) {
    struct item item = enumeration_item(enumeration);
    char text[NAME_SIZE];
    if (!item.choices)
        return TOOL_INVALID_HANDLE;
    if (!name_choice(item.choices, index, text, sizeof text))
        return TOOL_INVALID_INDEX;
    if (value)
        *value = index;
    give(name, text);
    return TOOL_SUCCESS;
}
