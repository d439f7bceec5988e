/* Before each collective, the ranks reduce descriptions of their calls to two that differ, if there
 * are such. Where each pair of ranks has data of its own, they then swap what they will send. Both
 * steps are nonblocking collectives on the call's own context, so they keep its order. */
#include <stdio.h>

#include "base/memory.h"
#include "comm/runtime.h"
#include "msg/wait.h"
#include "tool/check.h"
#include "tool/collective.h"
#include "type/construct.h"

/* What all ranks must agree on. */
struct claim {
    char function[WATCH_NAME_SIZE];
    int32_t rank, root;
    int32_t op; /* its number; OP_PREDEFINED_COUNT for any of the user's */
    bool receives;
    uint64_t counts; /* a hash of MPI_Reduce_scatter's */
    struct payload payload;
};

enum difference { SAME, OTHER_FUNCTION, OTHER_ROOT, OTHER_OP, OTHER_COUNTS, OTHER_PAYLOAD };

struct verdict {
    struct claim first, other;
    int32_t difference;
};

/* One step of one call's check. */
struct inquiry {
    struct request *request;
    struct context *context;
    struct verdict own, result;
    int source_count;
    struct payload *offered, *arrived, *expected;
    int *sources;
};

static int open_inquiries;

static bool payloads_differ(const struct payload *one, const struct payload *other) {
    return *one->type_name && *other->type_name && !digest_agrees(one->digest, other->digest);
}

static enum difference compare(const struct claim *one, const struct claim *other) {
    if (strcmp(one->function, other->function) != 0)
        return OTHER_FUNCTION;
    if (one->root != other->root)
        return OTHER_ROOT;
    if (one->op != other->op)
        return OTHER_OP;
    if (one->counts != other->counts)
        return OTHER_COUNTS;
    return payloads_differ(&one->payload, &other->payload) ? OTHER_PAYLOAD : SAME;
}

/* Of two claims that agree, the one that says more about its data speaks for both. Another call or
 * root is the likelier cause of any other difference, so that is the one to keep. */
static struct verdict merge(const struct verdict *left, const struct verdict *right) {
    struct verdict result = {left->first, right->first, compare(&left->first, &right->first)};
    const struct payload *kept = &left->first.payload;
    if (!result.difference && *right->first.payload.type_name &&
        (!*kept->type_name || kept->digest.untyped))
        result.first = right->first;
    const struct verdict *parts[] = {right, left};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i]->difference &&
            (!result.difference || parts[i]->difference <= result.difference))
            result = *parts[i];
    return result;
}

static void merge_operands(const struct op *op, void *in, void *inout, int64_t count,
                           struct datatype *type) {
    (void)op, (void)count, (void)type;
    struct verdict left, right;
    memcpy(&left, in, sizeof left);
    memcpy(&right, inout, sizeof right);
    right = merge(&left, &right);
    memcpy(inout, &right, sizeof right);
}

static const char *describe(const struct claim *claim, enum difference difference) {
#define OP_NAME(name) "MPI_" #name,
    static const char *const op_names[] = {PREDEFINED_OPS(OP_NAME) "an operation of its own"};
#undef OP_NAME
    if (difference == OTHER_FUNCTION)
        return memory_format("called %s", claim->function);
    if (difference == OTHER_ROOT)
        return memory_format("names root %d", claim->root);
    if (difference == OTHER_OP)
        return memory_format("uses %s", op_names[claim->op]);
    if (difference == OTHER_COUNTS)
        return "passes its own recvcounts";
    return memory_format("%s %s", claim->receives ? "expects" : "passes",
                         check_describe(&claim->payload));
}

static _Noreturn void fail(const struct context *context, const struct verdict *verdict) {
    static const char *const mistakes[][2] = {
        [OTHER_FUNCTION] = {"mismatched collectives", "let every rank of a communicator make the "
                                                      "same collective calls, in the same order"},
        [OTHER_ROOT] = {"mismatched roots", "pass the same root on every rank"},
        [OTHER_OP] = {"mismatched operations", "pass the same operation on every rank"},
        [OTHER_COUNTS] = {"mismatched counts", "give both sides the same amount of data"},
        [OTHER_PAYLOAD] = {"mismatched datatypes",
                           "give both sides the same sequence of basic datatypes"},
    };
    const struct claim *first = &verdict->first, *other = &verdict->other;
    enum difference difference = verdict->difference, kind = difference;
    if (difference == OTHER_PAYLOAD && first->payload.count != other->payload.count &&
        strcmp(first->payload.type_name, other->payload.type_name) == 0)
        kind = OTHER_COUNTS;
    const char *call = kind == OTHER_FUNCTION ? "" : memory_format("in %s ", first->function);
    check_fail(mistakes[kind][0],
               memory_format("%son %s, rank %d %s, but rank %d %s%s", call,
                             check_comm_name(context), first->rank, describe(first, difference),
                             other->rank, describe(other, difference),
                             context->inter ? " (this is an intercommunicator)" : ""),
               mistakes[kind][1]);
}

static void close_inquiry(struct inquiry *inquiry) {
    request_free(inquiry->request);
    free(inquiry->offered);
    free(inquiry->sources);
    free(inquiry);
    open_inquiries--;
}

/* Between two groups, the result covers the other group alone. */
static void judge_claims(void *argument) {
    struct inquiry *inquiry = argument;
    struct verdict verdict = merge(&inquiry->result, &inquiry->own);
    if (verdict.difference)
        fail(inquiry->context, inquiry->result.difference ? &inquiry->result : &verdict);
    close_inquiry(inquiry);
}

static void judge_pairs(void *argument) {
    struct inquiry *inquiry = argument;
    for (int i = 0; i < inquiry->source_count; i++) {
        if (!payloads_differ(&inquiry->arrived[i], &inquiry->expected[i]))
            continue;
        struct verdict verdict = {inquiry->own.first, inquiry->own.first, OTHER_PAYLOAD};
        verdict.first.rank = inquiry->sources ? inquiry->sources[i] : i;
        verdict.first.payload = inquiry->arrived[i];
        verdict.other.payload = inquiry->expected[i];
        verdict.other.receives = true;
        fail(inquiry->context, &verdict);
    }
    close_inquiry(inquiry);
}

static struct inquiry *open_inquiry(const char *function, struct context *context) {
    struct inquiry *inquiry = memory_zeroed(1, sizeof *inquiry);
    size_t length = strlen(function);
    length -= strcmp(function + length - 2, "_c") == 0 ? 2 : 0;
    snprintf(inquiry->own.first.function, WATCH_NAME_SIZE, "%.*s", (int)length, function);
    inquiry->own.first.rank = context->rank;
    inquiry->context = context;
    open_inquiries++;
    return inquiry;
}

static void pursue(struct inquiry *inquiry, enum error started, bool blocks,
                   void (*judge)(void *inquiry)) {
    if (started)
        error_fatal(error_fix(), "%s", error_cause());
    if (blocks)
        request_wait(inquiry->request);
    request_follow(inquiry->request, judge, inquiry);
}

static struct payload payload_of(struct block block) {
    return check_payload(block.count, block.type);
}

static bool is_by_pairs(const struct collective *call) {
    return call->sent && (call->varies || call->neighbors || call->comm->context->inter);
}

/* Two groups name a root in different ways, and may scatter different counts. */
static void state_arguments(const struct collective *call, struct verdict *own) {
    const struct context *context = call->comm->context;
    const struct coll_operands *operands = call->operands;
    struct claim *claim = &own->first;
    if (context->inter)
        return;
    claim->root = call->root;
    if (operands && operands->op) {
        claim->op =
            operands->op->predefined ? (int)operands->op->object.number : OP_PREDEFINED_COUNT;
        claim->payload = check_payload(operands->counts ? 1 : operands->count, operands->type);
        for (int i = 0; operands->counts && i < context->group->size; i++)
            claim->counts = (claim->counts + operands->counts[i]) * UINT64_C(0x100000001b3);
    } else if (call->sent && !is_by_pairs(call)) {
        struct verdict receiving = *own;
        claim->payload = payload_of(collective_sent(call, 0));
        receiving.first.payload = payload_of(collective_block(call->received, 0));
        receiving.first.receives = call->flow != FLOW_BROADCAST;
        *own = merge(own, &receiving);
    }
}

static void compare_claims(const char *function, const struct collective *call) {
    static struct op *op;
    static struct datatype *type;
    if (!op) {
        op = op_create(NULL, merge_operands, false);
        datatype_contiguous(sizeof(struct verdict), datatype_named(DATATYPE_BYTE), false, &type);
        datatype_commit(type);
    }
    struct inquiry *inquiry = open_inquiry(function, call->comm->context);
    state_arguments(call, &inquiry->own);
    struct coll_operands operands = {&inquiry->own, &inquiry->result, 1, NULL, type, op};
    struct coll_form form = {.request = &inquiry->request};
    pursue(inquiry, coll_allreduce(&operands, inquiry->context, form), call->blocks, judge_claims);
}

static void compare_pairs(const char *function, const struct collective *call) {
    struct context *context = call->comm->context;
    const struct coll_neighbors *neighbors = call->neighbors;
    struct inquiry *inquiry = open_inquiry(function, context);
    size_t destinations = collective_destination_count(call);
    size_t sources = neighbors ? (size_t)neighbors->source_count : destinations;
    inquiry->source_count = (int)sources;
    inquiry->offered = memory_zeroed(destinations + 2 * sources + 1, sizeof(struct payload));
    inquiry->arrived = inquiry->offered + destinations;
    inquiry->expected = inquiry->arrived + sources;
    for (size_t i = 0; i < destinations; i++)
        inquiry->offered[i] = payload_of(collective_sent(call, (int)i));
    for (size_t i = 0; i < sources; i++)
        inquiry->expected[i] = payload_of(collective_block(call->received, (int)i));
    if (neighbors && sources)
        inquiry->sources = memory_duplicate(neighbors->sources, sources * sizeof(int));
    struct coll_data in = {.address = inquiry->offered,
                           .count = sizeof(struct payload),
                           .type = datatype_named(DATATYPE_BYTE)};
    struct coll_data out = in;
    out.address = inquiry->arrived;
    struct coll_form form = {.request = &inquiry->request};
    pursue(inquiry,
           neighbors ? coll_neighbor_alltoall(&in, &out, neighbors, context, form)
                     : coll_alltoall(&in, &out, context, form),
           call->blocks, judge_pairs);
}

static bool is_within_job(const struct group *group) {
    for (int rank = 0; rank < group->size; rank++)
        if (group_process(group, rank) >= runtime_context()->group->size)
            return false;
    return true;
}

void check_collective(const char *function, const struct collective *call) {
    const struct context *context = call->comm->context;
    if (!is_within_job(context->group) || (context->inter && !is_within_job(context->peers)))
        return;
    compare_claims(function, call);
    if (is_by_pairs(call))
        compare_pairs(function, call);
}

static bool all_are_closed(void *unused) {
    (void)unused;
    return !open_inquiries;
}

void check_finalize(void) {
    fflush(NULL); /* another rank's leak may end this one before it exits */
    compare_claims("MPI_Finalize", &(struct collective){.comm = comm_world});
    wait_until(all_are_closed, NULL);
}
