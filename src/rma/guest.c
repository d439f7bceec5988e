#include "rma/guest.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "msg/wait.h"
#include "net/copy.h"
#include "rma/control.h"
#include "rma/update.h"
#include "type/device.h"

struct guest {
    struct window *window;
    struct peer *peer;
    int rank;
    unsigned posts;      /* gates that are open in advance */
    struct link parcels; /* batches behind a shut gate */
    struct link waiting; /* among the guests whose gate is a lock */
    struct sink outflow; /* where the data of the last long put goes */
    struct datatype *types[TYPE_SLOTS];
};

static struct link lock_waiters = LIST_EMPTY(lock_waiters);

/* The answer to the batch that is being served. */
static struct {
    char results[RESULTS_LIMIT];
    int64_t length;
    unsigned flags;
} answer;

static struct guest *guest_of(struct window *window, int rank) {
    struct guest *guest = window->members[rank].guest;
    if (likely(guest))
        return guest;
    guest = window->members[rank].guest = memory_allocate(sizeof *guest);
    *guest = (struct guest){window, peer_of(window_process(window, rank)), rank, .posts = 0};
    list_clear(&guest->parcels);
    list_clear(&guest->waiting);
    return guest;
}

void guest_destroy(struct guest *guest) {
    for (int i = 0; i < TYPE_SLOTS; i++)
        type_slot_set(&guest->types[i], NULL);
    free(guest);
}

static union heading heading_to(const struct guest *guest, enum verb verb, uint64_t serial) {
    return (union heading){.label = heading_label(verb, answer.flags, guest->window->object.number),
                           .window = guest->window->members[guest->rank].number,
                           .rank = guest->window->rank,
                           .serial = serial};
}

static void send_answer(struct guest *guest, uint64_t serial) {
    union heading heading = heading_to(guest, VERB_ANSWER, serial);
    net_send_copy(guest->peer, &heading.header, answer.results, answer.length);
    answer.length = answer.flags = 0;
}

static char *next_result(int64_t length) {
    answer.length += length;
    return answer.results + answer.length - length;
}

/* Results must arrive in order, so the short ones so far leave first. */
static void send_backflow(struct guest *guest, const struct site *site) {
    if (answer.length || answer.flags)
        send_answer(guest, 0);
    protocol_send_flow(guest->peer, &(struct flow){.heading = heading_to(guest, VERB_BACKFLOW, 0),
                                                   .data = site->data,
                                                   .position = site->position,
                                                   .length = site->length});
}

static COLD void refuse(struct guest *guest, const struct record *record) {
    answer.flags |= REFUSED;
    if (record->kind == RECORD_GET || record->kind == RECORD_FETCH)
        memset(next_result(record->length), 0, record->length);
    else if (record->kind == RECORD_LONG_GET)
        send_backflow(guest, &(struct site){0});
    guest->outflow = (struct sink){0};
}

static void run_update(struct guest *guest, const struct record *record, const struct site *site,
                       const char *carried) {
    struct update update;
    update.formula = formula_of_numbers(record->op, record->basic);
    update.operand = buffer_of_bytes(carried, update_operand_length(record->op, site->length));
    int64_t wanted = record->kind == RECORD_FETCH ? site->length : 0;
    update.result = buffer_of_bytes(next_result(wanted), wanted);
    update_apply(guest->window, &update, site);
}

static void run(struct guest *guest, const struct record *record, const struct site *site,
                const char *carried) {
    switch (record->kind) {
    case RECORD_PUT:
        if (site->length <= CACHE_LINE && !site->data.type)
            copy_short(site->data.address + site->position, carried, (size_t)site->length);
        else
            buffer_write(&site->data, site->position, carried, site->length);
        break;
    case RECORD_GET:
        buffer_read(&site->data, site->position, next_result(site->length), site->length);
        break;
    case RECORD_LONG_PUT:
        guest->outflow = (struct sink){.data = site->data, .position = site->position};
        break;
    case RECORD_LONG_GET:
        send_backflow(guest, site);
        break;
    default:
        run_update(guest, record, site, carried);
    }
}

static COLD void learn_type(struct guest *guest, const struct record *record, const char *bytes) {
    struct datatype *type = NULL;
    if (datatype_deserialise(bytes, record->length, &type))
        error_fatal(error_fix(), "rank %d of a window sent a damaged datatype", guest->rank);
    type_slot_set(&guest->types[record->slot - 1], type);
}

/* Returns where the next record starts. A batch may lie at any address. */
static const char *serve_record(struct guest *guest, const char *next) {
    struct window *window = guest->window;
    struct record record;
    memcpy(&record, next, sizeof record);
    next += sizeof record;
    if (unlikely(record.kind == RECORD_TYPE)) {
        learn_type(guest, &record, next);
        return next + round_up(record.length, RECORD_ALIGNMENT);
    }
    char *address = (char *)((intptr_t)window->members[window->rank].base + record.offset);
    struct site site = {.sharer = window->self,
                        .data = buffer_of_bytes(address, record.length),
                        .length = record.length};
    if (unlikely(record.slot)) {
        struct record_part part;
        memcpy(&part, next, sizeof part);
        next += sizeof part;
        struct datatype *type = guest->types[record.slot - 1];
        site.data = buffer_of(address, part.stream_size / type->size, type);
        site.position = part.position;
    }
    if (window->flavor != FLAVOR_DYNAMIC ||
        regions_cover(&window->regions, &site.data, site.position, site.length)) {
        if (unlikely(window->has_device))
            device_locate_buffer(&site.data);
        run(guest, &record, &site, next);
    } else {
        refuse(guest, &record);
    }
    bool updates = record.kind == RECORD_UPDATE || record.kind == RECORD_FETCH;
    int64_t carried = updates                     ? update_operand_length(record.op, record.length)
                      : record.kind == RECORD_PUT ? record.length
                                                  : 0;
    return next + round_up(carried, RECORD_ALIGNMENT);
}

/* The answer is last: once the origin has it, the window may be freed. */
static void serve(struct guest *guest, const union heading *heading, const char *records,
                  int64_t length) {
    struct window *window = guest->window;
    unsigned flags = heading_flags(heading);
    for (const char *next = records; next < records + length;)
        next = serve_record(guest, next);
    if (flags & THEN_UNLOCK)
        control_unlock(window, window->self->control);
    if (flags & THEN_COMPLETE)
        atomic_fetch_add_explicit(&window->self->control->completes, 1, memory_order_release);
    if (flags & THEN_FENCE)
        window->fences_heard++;
    if (flags & THEN_ANSWER || answer.flags)
        send_answer(guest, heading->serial);
    if (flags & (THEN_COMPLETE | THEN_FENCE))
        wait_notify();
}

static bool pass_lock(struct guest *guest, bool exclusive) {
    struct control *control = guest->window->self->control;
    bool passed = control_retry_lock(control, exclusive);
    bool listed = !list_is_empty(&guest->waiting);
    if (passed && listed) {
        atomic_fetch_sub(&control->lock_waiters, 1);
        list_leave(&guest->waiting);
    } else if (!passed && !listed) {
        atomic_fetch_add(&control->lock_waiters, 1);
        list_append(&lock_waiters, &guest->waiting);
        protocol_wake();
    }
    return passed;
}

static bool pass_gate(struct guest *guest, const union heading *heading) {
    unsigned gate = heading_flags(heading) & GATES;
    if (gate != GATE_POST)
        return !gate || pass_lock(guest, gate == GATE_EXCLUSIVE);
    if (!guest->posts)
        return false;
    guest->posts--;
    return true;
}

static bool serve_parcels(struct guest *guest) {
    bool served = false;
    while (!list_is_empty(&guest->parcels)) {
        struct parcel *parcel = (struct parcel *)guest->parcels.next;
        if (!pass_gate(guest, &parcel->heading))
            break;
        list_remove(&parcel->link);
        serve(guest, &parcel->heading, parcel->payload, parcel->length);
        parcel_free(parcel);
        served = true;
    }
    return served;
}

void guest_on_batch(struct window *window, const union heading *heading, const char *records,
                    int64_t length) {
    struct guest *guest = guest_of(window, heading->rank);
    window->members[heading->rank].number = heading_sender_window(heading);
    /* Those who came earlier have their turn first. */
    if (unlikely(heading_flags(heading) & GATES && !list_is_empty(&lock_waiters)))
        guest_retry_locks();
    if (likely(list_is_empty(&guest->parcels) && pass_gate(guest, heading))) {
        serve(guest, heading, records, length);
        return;
    }
    struct parcel *parcel = parcel_make(guest->peer, heading, length);
    memcpy(parcel->payload, records, length);
    list_append(&guest->parcels, &parcel->link);
}

void guest_on_outflow(struct guest *guest, const void *payload, int64_t length) {
    protocol_take_flow(guest->peer, guest->outflow, payload, length);
}

void guest_post(struct window *window, int rank) {
    struct guest *guest = guest_of(window, rank);
    guest->posts++;
    serve_parcels(guest);
}

bool guest_retry_locks(void) {
    bool served = false;
    for (struct link *link = lock_waiters.next, *next; link != &lock_waiters; link = next) {
        next = link->next;
        served |= serve_parcels(CONTAINER_OF(link, struct guest, waiting));
    }
    if (!list_is_empty(&lock_waiters))
        protocol_wake();
    return served;
}
