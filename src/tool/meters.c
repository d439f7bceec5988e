#include "tool/meters.h"

#include "tool/catalog.h"

struct pool meter_session_pool = {.object_size = sizeof(struct meter_session)};
struct pool meter_pool = {.object_size = sizeof(struct meter)};

static bool is_level(const struct meter *meter) {
    return catalog_counter_kind(meter->counter) == COUNTER_IS_LEVEL;
}

struct meter_session *meter_session_create(void) {
    struct meter_session *session = pool_take(&meter_session_pool);
    list_clear(&session->meters);
    return session;
}

void meter_session_free(struct meter_session *session) {
    while (!list_is_empty(&session->meters))
        meter_free(CONTAINER_OF(session->meters.next, struct meter, link));
    pool_give(&meter_session_pool, &session->object);
}

struct meter *meter_create(struct meter_session *session, enum counter counter) {
    struct meter *meter = pool_take_zeroed(&meter_pool);
    meter->session = session;
    meter->counter = counter;
    meter->running = is_level(meter);
    list_append(&session->meters, &meter->link);
    return meter;
}

void meter_free(struct meter *meter) {
    list_remove(&meter->link);
    pool_give(&meter_pool, &meter->object);
}

void meters_free_all(void) {
    for (uint32_t number = 0; number < meter_session_pool.count; number++)
        if (pool_find(&meter_session_pool, number))
            meter_session_free(pool_find(&meter_session_pool, number));
}

static uint64_t counted(const struct meter *meter) {
    return meter->running ? (uint64_t)counters[meter->counter] : 0;
}

unsigned long long meter_read(const struct meter *meter) {
    return (uint64_t)meter->value + counted(meter);
}

enum tool_error meter_write(struct meter *meter, unsigned long long value) {
    if (is_level(meter))
        return TOOL_PVAR_NO_WRITE;
    meter->value = (int64_t)(value - counted(meter));
    return TOOL_SUCCESS;
}

enum tool_error meter_apply(struct meter *meter, enum meter_action action) {
    if (action == METER_RESET)
        return meter_write(meter, 0);
    if (is_level(meter))
        return TOOL_PVAR_NO_STARTSTOP;
    unsigned long long value = meter_read(meter);
    meter->running = action == METER_START;
    return meter_write(meter, value);
}

void meter_apply_to_all(struct meter_session *session, enum meter_action action) {
    for (struct link *link = session->meters.next; link != &session->meters; link = link->next)
        meter_apply(CONTAINER_OF(link, struct meter, link), action);
}
