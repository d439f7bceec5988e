/* list.h - circular doubly linked lists whose links lie inside their members. */
#pragma once

#include <stdbool.h>

struct link {
    struct link *next, *previous;
};

#define LIST_EMPTY(head)                                                                           \
    { &(head), &(head) }

static inline void list_clear(struct link *head) {
    head->next = head->previous = head;
}

static inline bool list_is_empty(const struct link *head) {
    return head->next == head;
}

static inline void list_append(struct link *head, struct link *link) {
    link->next = head;
    link->previous = head->previous;
    head->previous->next = link;
    head->previous = link;
}

static inline void list_remove(struct link *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

/* These two are for a link that is kept clear while it is in no list. Either may be repeated. */
static inline void list_enter(struct link *head, struct link *link) {
    if (list_is_empty(link))
        list_append(head, link);
}

static inline void list_leave(struct link *link) {
    list_remove(link);
    list_clear(link);
}
