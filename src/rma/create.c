/* create.c - the making of a window. The members introduce themselves to each other, which is often
 * all that it takes. Where a host has several, and they allocate memory or have run out of control
 * blocks, the first makes an annex for those, and all agree on whether that worked. */
#include <inttypes.h>
#include <unistd.h>

#include "base/inject.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "boot/boot.h"
#include "coll/coll.h"
#include "comm/bond.h"
#include "comm/testimony.h"
#include "msg/ferry.h"
#include "msg/helper.h"
#include "net/rdma.h"
#include "rma/control.h"
#include "rma/epoch.h"
#include "rma/hints.h"
#include "rma/protocol.h"
#include "rma/remote.h"
#include "type/device.h"

enum { POLL_MASK = 255, SERVED_POLL_MASK = 15 };

/* In order of gravity: the members act on the worst. */
enum trouble {
    TROUBLE_NONE,
    TROUBLE_UNMAPPED, /* private memory may still do */
    TROUBLE_NO_THREAD,
    TROUBLE_NO_MEMORY,
    TROUBLE_APART, /* a shared window would span hosts */
};

struct introduction {
    int64_t size, unit;
    char *base;
    uint64_t device_id;
    uint32_t number;
    uint8_t alignment_bits;
    bool packed; /* its part starts where the one before ends */
    int8_t control_index;
    bool wants_annex : 1, has_rdma : 1, on_device : 1;
    unsigned trouble : 3;
};

struct making {
    struct window *window;
    const struct window_plan *plan;
    struct context *parent;
    struct introduction *all;
};

static bool is_allocated(const struct window *window) {
    return window->flavor == FLAVOR_ALLOCATE || window->flavor == FLAVOR_SHARED;
}

/* The caller has filled in its own entry of all. */
static void exchange(struct context *parent, void *all, int64_t size) {
    struct coll_data out = {.address = all, .count = size, .type = datatype_named(DATATYPE_BYTE)};
    coll_allgather(&(struct coll_data){.address = COLL_IN_PLACE}, &out, parent, COLL_BLOCKING);
}

static enum trouble agree(struct context *parent, int trouble) {
    int worst = TROUBLE_NONE;
    struct coll_operands operands = {.in = &trouble,
                                     .out = &worst,
                                     .count = 1,
                                     .type = datatype_named(DATATYPE_INT),
                                     .op = op_named(OP_MAX)};
    coll_allreduce(&operands, parent, COLL_BLOCKING);
    return worst;
}

static void find_control(struct sharer *sharer, int index) {
    if (index >= 0)
        sharer->control = segment_control(boot_job.segment, sharer->local, index);
}

static void find_sharers(struct window *window, bool may_share) {
    struct segment *segment = boot_job.segment;
    const struct job_plan *job = &segment->plan;
    window->sharers = memory_zeroed(min64(window->size, job->local_count), sizeof(struct sharer));
    window->sharer_count = 0;
    for (int rank = 0; rank < window->size; rank++) {
        int process = window_process(window, rank);
        window->members[rank].sharer = NULL;
        if (rank != window->rank && (!may_share || process >= job->size))
            continue;
        struct job_place place = segment_place(segment, process);
        if (place.host != job->host)
            continue;
        struct sharer *sharer = &window->sharers[window->sharer_count++];
        *sharer = (struct sharer){
            .seat = segment_seat(segment, place.local), .rank = rank, .local = place.local};
        window->members[rank].sharer = sharer;
    }
    window->self = window->members[window->rank].sharer;
    window->all_sharers_map = is_allocated(window);
    window->control_index = window->sharer_count > 1 ? control_take(window->sharer_count) : -1;
    find_control(window->self, window->control_index);
}

static int64_t alignment_of(const struct window *window, int64_t size) {
    int64_t page = getpagesize();
    return max64(hints_alignment(window), size >= 4 * page ? page : 2 * (int64_t)CACHE_LINE);
}

static enum trouble allocate_privately(struct window *window, int64_t size) {
    int64_t alignment = alignment_of(window, size), start = round_up(control_size(1), alignment);
    if (!annex_could_fit(size) || inject_no_memory() ||
        posix_memalign(&window->private_memory, alignment, start + size))
        return TROUBLE_NO_MEMORY;
    window->self->control = memset(window->private_memory, 0, control_size(1));
    if (size)
        window->members[window->rank].base = (char *)window->private_memory + start;
    return TROUBLE_NONE;
}

/* Sharers reach the memory by packets until they have heard of its allocation, or if they never do.
 */
static COLD void open_device(struct window *window, const char *base) {
    struct member *own = &window->members[window->rank];
    struct buffer memory = buffer_of_bytes(base, 1);
    struct gpu_place place;
    device_locate_buffer(&memory);
    if (!device_find(&memory, &place))
        return;
    own->mapped = false;
    own->on_device = window->has_device = true;
    own->device_id = place.id;
    for (int i = 0; i < window->sharer_count; i++)
        if (&window->sharers[i] != window->self)
            ferry_export(&place, window_process(window, window->sharers[i].rank));
}

/* Does all that needs no other rank, since a packet may come as soon as one has heard from us. */
static enum trouble prepare(struct window *window, const struct window_plan *plan) {
    bool all_mapped = window->sharer_count == window->size && is_allocated(window);
    if (window->flavor == FLAVOR_SHARED && !all_mapped)
        return TROUBLE_APART;
    window->members[window->rank].base = plan->base;
    window->members[window->rank].size = plan->size;
    window->members[window->rank].mapped = true;
    if (gpu_is_possible() && plan->base && plan->size)
        open_device(window, plan->base);
    if (!all_mapped && window->size > 1 && !window->served) {
        protocol_start();
        window->served = helper_hold(protocol_advance);
        if (!window->served)
            return TROUBLE_NO_THREAD;
    }
    window->poll_mask = window->served ? SERVED_POLL_MASK : POLL_MASK;
    int64_t size = is_allocated(window) ? plan->size : 0;
    if (window->sharer_count == 1)
        return allocate_privately(window, size);
    return annex_could_fit(size) ? TROUBLE_NONE : TROUBLE_NO_MEMORY;
}

/* Returns the size of the annex. With memory set, it also points the sharers into it. */
static int64_t lay_out(const struct making *making, char *memory, int64_t *alignment) {
    struct window *window = making->window;
    int64_t end = 0;
    bool packed = false, first = true;
    for (int i = 0; i < window->sharer_count; i++) {
        struct sharer *sharer = &window->sharers[i];
        packed |= making->all[sharer->rank].packed;
        if (making->all[sharer->rank].control_index >= 0)
            continue;
        sharer->control = memory ? (struct control *)(memory + end) : NULL;
        end += control_size(window->sharer_count);
    }
    for (int i = 0; i < window->sharer_count && is_allocated(window); i++) {
        struct sharer *sharer = &window->sharers[i];
        const struct introduction *other = &making->all[sharer->rank];
        *alignment = max64(*alignment, INT64_C(1) << other->alignment_bits);
        if (first || !packed)
            end = round_up(end, INT64_C(1) << other->alignment_bits);
        first &= !other->size;
        window->members[sharer->rank].mapped = memory != NULL;
        window->members[sharer->rank].base =
            memory && (packed || other->size) ? memory + end : NULL;
        end += other->size;
    }
    return max64(end, 1);
}

/* Every member takes part, whether or not it has company on its host. */
static enum trouble share(const struct making *making) {
    struct window *window = making->window;
    struct annex *annexes = memory_zeroed(window->size, sizeof *annexes);
    bool shares = false, leads = window->self == window->sharers;
    for (int i = 0; i < window->sharer_count; i++)
        shares |= making->all[window->sharers[i].rank].wants_annex;
    int64_t alignment = 1, size = shares ? lay_out(making, NULL, &alignment) : 0;
    bool fits = annex_could_fit(size);
    if (shares && leads && fits)
        window->shared_memory =
            annex_create(boot_job.segment, boot_job.segment_file, size, alignment, &window->annex);
    if (window->shared_memory)
        annexes[window->rank] = window->annex;
    exchange(making->parent, annexes, sizeof *annexes);
    window->annex = annexes[window->sharers[0].rank];
    free(annexes);
    if (shares && !leads && window->annex.size)
        window->shared_memory = annex_map(&window->annex, boot_job.segment_file, alignment);
    if (window->shared_memory)
        lay_out(making, window->shared_memory, &alignment);
    return agree(making->parent, !fits                              ? TROUBLE_NO_MEMORY
                                 : shares && !window->shared_memory ? TROUBLE_UNMAPPED
                                                                    : TROUBLE_NONE);
}

static enum trouble attempt(const struct making *making, bool may_share) {
    struct window *window = making->window;
    const struct window_plan *plan = making->plan;
    find_sharers(window, may_share);
    enum trouble trouble = prepare(window, plan);
    making->all[window->rank] = (struct introduction){
        .size = plan->size,
        .unit = plan->unit,
        .base = plan->base,
        .number = window->object.number,
        .alignment_bits = __builtin_ctzll(alignment_of(window, plan->size)),
        .packed = window->flavor == FLAVOR_SHARED && !hints_allow_gaps(window),
        .control_index = window->control_index,
        .wants_annex =
            window->sharer_count > 1 && (is_allocated(window) || window->control_index < 0),
        .has_rdma = rdma_exists(),
        .on_device = window->members[window->rank].on_device,
        .device_id = window->members[window->rank].device_id,
        .trouble = trouble};
    exchange(making->parent, making->all, sizeof *making->all);
    enum trouble worst = TROUBLE_NONE;
    bool annex_wanted = false;
    for (int rank = 0; rank < window->size; rank++) {
        const struct introduction *other = &making->all[rank];
        struct member *member = &window->members[rank];
        member->size = other->size;
        member->unit = other->unit;
        member->number = other->number;
        member->on_device = other->on_device;
        member->device_id = other->device_id;
        if (rank != window->rank) {
            member->base = other->base;
            member->mapped = false;
        }
        worst = max64(worst, other->trouble);
        if (member->sharer)
            find_control(member->sharer, other->control_index);
        annex_wanted |= other->wants_annex;
    }
    return !worst && annex_wanted ? share(making) : worst;
}

/* Only now is each member's memory in place. */
static void exchange_remotes(const struct making *making) {
    struct window *window = making->window;
    int able = 0;
    if (window->sharer_count == window->size || window->flavor == FLAVOR_DYNAMIC)
        return;
    for (int rank = 0; rank < window->size; rank++)
        able += making->all[rank].has_rdma;
    if (able < 2)
        return;
    window->remotes = memory_zeroed(window->size, sizeof *window->remotes);
    window->remotes[window->rank] = remote_open_window(window);
    exchange(making->parent, window->remotes, sizeof *window->remotes);
}

static COLD enum error explain(const struct making *making, enum trouble trouble) {
    if (trouble == TROUBLE_APART)
        return error_set(ERROR_RMA_SHARED,
                         "pass a communicator from MPI_Comm_split_type with MPI_COMM_TYPE_SHARED",
                         "the communicator's ranks are not all on one host, in one job");
    if (trouble == TROUBLE_NO_THREAD)
        return error_set(ERROR_OTHER, "raise the limit on processes (`ulimit -u`)",
                         "a rank could not start the thread that serves its window");
    double total = 0;
    for (int rank = 0; rank < making->window->size; rank++)
        total += (double)making->all[rank].size;
    return error_set(ERROR_NO_MEM,
                     "ask for less, spread the ranks over more hosts, or raise `ulimit -v`",
                     "the window's memory could not be had: this rank asks for %" PRId64
                     " bytes, and all ranks together for %.0f",
                     making->plan->size, total);
}

static void preset_attributes(struct window *window, const struct window_plan *plan) {
    struct attribute_owner owner = window_as_owner(window);
    attribute_preset(owner, KEYVAL_WIN_BASE, ATTRIBUTE_POINTER,
                     (intptr_t)window->members[window->rank].base);
    attribute_preset(owner, KEYVAL_WIN_SIZE, ATTRIBUTE_ADDRESS, plan->size);
    attribute_preset(owner, KEYVAL_WIN_DISP_UNIT, ATTRIBUTE_INTEGER, plan->unit);
    attribute_preset(owner, KEYVAL_WIN_CREATE_FLAVOR, ATTRIBUTE_INTEGER, plan->labels.flavor);
    attribute_preset(owner, KEYVAL_WIN_MODEL, ATTRIBUTE_INTEGER, plan->labels.model);
}

static enum error check_plan(const struct window_plan *plan, const struct comm *comm) {
    if (plan->unit <= 0)
        return error_set(ERROR_DISP, "pass 1 to count displacements in bytes",
                         "the displacement unit is %" PRId64, plan->unit);
    return comm_require_intra(comm);
}

static struct window *begin(const struct window_plan *plan, struct context *parent) {
    struct window *window = pool_take_zeroed(&window_pool);
    hints_set(window, plan->hints);
    window->flavor = plan->flavor;
    window->size = parent->group->size;
    window->rank = parent->rank;
    window->faulty_rank = UNDEFINED;
    window->members = memory_zeroed(window->size, sizeof *window->members);
    window->context = context_create(context_derive_id(parent), parent->group, NULL);
    window->errhandler = errhandler_hold(pool_find(&errhandler_pool, ERRHANDLER_FATAL));
    list_clear(&window->used);
    list_clear(&window->awaited);
    return window;
}

enum error window_create(const struct window_plan *plan, struct comm *comm, void *base,
                         struct window **result) {
    testimony_find_target = epoch_awaits;
    enum error error = check_plan(plan, comm);
    if (error)
        return error;
    struct window *window = begin(plan, comm->context);
    struct making making = {window, plan, comm->context,
                            memory_zeroed(window->size, sizeof *making.all)};
    bool must_share = plan->flavor == FLAVOR_SHARED;
    enum trouble trouble = attempt(&making, must_share || !boot_job.segment->plan.tcp_only);
    if (trouble == TROUBLE_UNMAPPED && !must_share) {
        window_drop_memory(window);
        trouble = attempt(&making, false);
    }
    error = trouble ? explain(&making, trouble) : ERROR_NONE;
    if (!error)
        exchange_remotes(&making);
    free(making.all);
    if (error) {
        window_destroy(window);
        return error;
    }
    bond_make(window->context, &window->bond);
    preset_attributes(window, plan);
    if (base)
        memcpy(base, &window->members[window->rank].base, sizeof(void *));
    *result = window;
    return ERROR_NONE;
}
