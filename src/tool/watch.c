#include "tool/watch.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/settings.h"
#include "comm/runtime.h"
#include "tool/check.h"
#include "tool/collective.h"
#include "tool/profile.h"

#define CONTEXT_WATCH_ID UINT64_C(0x7761746368)

/* The call that made a request. It is valid while the request is_watched. */
struct origin {
    struct visit visit;
    struct request_class class; /* a receive's own, but for describe */
    void (*describe)(struct request *request);
};

bool watch_is_on;
static bool checking, profiling;
static struct context *channel; /* spans the job */
static struct origin **origins; /* by the request's number */
static uint32_t origin_count;

void watch_start(void) {
    if (channel)
        return;
    checking = setting_number(SETTING_CHECK);
    profiling = strcasecmp(setting_text(SETTING_PROFILE), "off") != 0;
    if (!checking && !profiling)
        return;
    channel = context_create(CONTEXT_WATCH_ID, runtime_context()->group, NULL);
    lock_enable_without_threads();
    watch_is_on = true;
    if (checking)
        check_start(channel);
    if (profiling)
        profile_start(channel);
}

/* One that was freed while pending is followed. */
static void check_for_leaks(void) {
    const struct visit *first = NULL;
    int count = 0;
    for (uint32_t number = 0; number < origin_count; number++) {
        const struct request *request = pool_find(&request_pool, number);
        if (!request || !request->is_watched || request->is_followed ||
            request->phase == REQUEST_INACTIVE)
            continue;
        if (!count++ || origins[number]->visit.start < first->start)
            first = &origins[number]->visit;
    }
    if (count)
        check_report_leaks(count, first);
}

void watch_stop(void) {
    if (profiling)
        profile_stop();
    profiling = false;
    if (!checking)
        return;
    check_finalize();
    if (runtime_users == 1) /* otherwise the requests may be a session's */
        check_for_leaks();
}

void watch_enter(struct visit *visit, const char *function) {
    visit->function = function;
    visit->bytes = 0;
    visit->process = -1;
    visit->envelope.context = NULL;
    visit->receives = false;
    visit->start = clock_now();
}

void watch_leave(const struct visit *visit, bool succeeded) {
    if (!profiling)
        return;
    profile_add_call(visit->function, clock_now() - visit->start, succeeded ? visit->bytes : 0);
    if (succeeded && visit->process >= 0)
        profile_add_traffic(TRAFFIC_DIRECT, visit->process, visit->bytes);
}

void watch_access(struct visit *visit, const struct context *context, int rank, int64_t bytes) {
    if (rank < 0)
        return;
    visit->process = group_process(context->peers, rank);
    visit->bytes = bytes;
}

void watch_send(struct visit *visit, int64_t count, const struct datatype *type,
                const struct envelope *to) {
    visit->envelope = *to;
    watch_access(visit, to->context, to->rank, type ? count * type->size : 0);
    if (checking && visit->bytes)
        check_announce(to, check_payload(count, type));
}

void watch_receive(struct visit *visit, int64_t count, const struct datatype *type,
                   const struct envelope *from) {
    visit->envelope = *from;
    visit->receives = checking && count && type->size;
    if (visit->receives)
        visit->unit = check_payload(1, type->basic ? type->basic : type);
}

void watch_received(const struct visit *visit, const struct status *status) {
    if (visit->receives && !status->error && !status->cancelled && status->length > 0)
        check_received(visit, status);
}

static int64_t size_of(struct block block) {
    return block.type ? block.count * block.type->size : 0;
}

static void add_traffic(const struct collective *call, int rank, int64_t bytes) {
    if (rank >= 0 && bytes)
        profile_add_traffic(TRAFFIC_COLLECTIVE, group_process(call->comm->context->peers, rank),
                            bytes);
}

/* Counts what the call means, not the messages of its algorithm. Returns this rank's input. */
static int64_t count_collective(const struct collective *call) {
    const struct context *context = call->comm->context;
    if (call->operands || call->flow == FLOW_GATHER) {
        int64_t bytes =
            size_of(call->operands ? (struct block){call->operands->count, call->operands->type}
                                   : collective_sent(call, 0));
        add_traffic(call, call->has_root ? call->root : RANK_NULL, bytes);
        return bytes;
    }
    if (!call->sent ||
        (call->has_root && call->root != (context->inter ? RANK_ROOT : context->rank)))
        return 0;
    int64_t input = 0;
    for (int i = 0; i < collective_destination_count(call); i++) {
        int64_t bytes = size_of(collective_sent(call, i));
        add_traffic(call, call->neighbors ? call->neighbors->destinations[i] : i, bytes);
        input = call->flow == FLOW_EXCHANGE ? input + bytes : bytes;
    }
    return input;
}

void watch_collective(struct visit *visit, const struct collective *call) {
    if (profiling)
        visit->bytes = count_collective(call);
    if (checking)
        check_collective(visit->function, call);
}

static void describe_and_check(struct request *request) {
    const struct origin *origin = origins[request->object.number];
    if (origin->describe)
        origin->describe(request);
    watch_received(&origin->visit, &request->status);
}

static struct origin *origin_for(uint32_t number) {
    if (number >= origin_count) {
        uint32_t count = 2 * number + 1;
        origins = memory_resize(origins, count, sizeof(struct origin *));
        memset(origins + origin_count, 0, (count - origin_count) * sizeof(struct origin *));
        origin_count = count;
    }
    if (!origins[number])
        origins[number] = memory_allocate(sizeof(struct origin));
    return origins[number];
}

void watch_request(struct visit *visit, struct request **request) {
    if (!*request || !(checking || request_is_persistent(*request)))
        return;
    if (*request == request_done) { /* it stands for many calls, so it could not show a leak */
        *request = request_create(request_done->class, visit->envelope.context);
        request_complete(*request);
    }
    struct origin *origin = origin_for((*request)->object.number);
    (*request)->is_watched = true;
    origin->visit = *visit;
    if (visit->receives) {
        origin->class = *(*request)->class;
        origin->describe = origin->class.describe;
        origin->class.describe = describe_and_check;
        (*request)->class = &origin->class;
    }
    if (request_is_persistent(*request)) { /* its data counts when it is started */
        visit->bytes = 0;
        visit->process = -1;
    }
}

void watch_restart(struct visit *visit, const struct request *request) {
    if (!profiling || !request || !request->is_watched)
        return;
    const struct visit *made = &origins[request->object.number]->visit;
    visit->bytes += made->bytes;
    if (made->process >= 0)
        profile_add_traffic(TRAFFIC_DIRECT, made->process, made->bytes);
}
