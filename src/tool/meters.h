/* meters.h - the counters as performance variables, whose values are unsigned long long.
 * A meter on a level always shows it. Any other starts stopped at 0, and counts for itself. */
#pragma once

#include "base/counters.h"
#include "base/list.h"
#include "base/pool.h"
#include "tool/tool.h"

struct meter_session {
    struct object object;
    struct link meters;
};

struct meter {
    struct object object;
    struct link link;
    struct meter_session *session;
    enum counter counter;
    bool running;
    int64_t value; /* while it runs, less the counter */
};

extern struct pool meter_session_pool, meter_pool;

struct meter_session *meter_session_create(void);
void meter_session_free(struct meter_session *session);

struct meter *meter_create(struct meter_session *session, enum counter counter);
void meter_free(struct meter *meter);
void meters_free_all(void);

enum meter_action { METER_START, METER_STOP, METER_RESET };

enum tool_error meter_apply(struct meter *meter, enum meter_action action);
void meter_apply_to_all(struct meter_session *session, enum meter_action action);

unsigned long long meter_read(const struct meter *meter);
enum tool_error meter_write(struct meter *meter, unsigned long long value);
