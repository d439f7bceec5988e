#include "launch/mapping.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "launch/gpus.h"

/* A run of CPUs, each a core or a hardware thread. */
struct span {
    int first, end;
};

/* An object that takes ranks in turn. */
struct bin {
    struct span cpus;
    int next; /* its first free CPU */
};

/* What a rank is given, before it is widened to the object that it is bound to. */
struct share {
    struct span cpus;
    int object, turn; /* when ranks are ordered by object: which, and how many came before there */
};

struct work {
    const struct policy *policy;
    const struct machine *machine;
    struct mapping *mapping;
    const struct thread **threads; /* the usable ones, nearest to the device first */
    int thread_count;
    int *starts; /* CPU i has threads[starts[i]] up to starts[i + 1] */
    int cpu_count;
    struct bin *bins;
    int bin_count;
    struct share *shares;
};

/* One way to fit the ranks in. */
struct attempt {
    enum level unit;
    int width;      /* CPUs for each rank; 0 to count its threads */
    int per_thread; /* CPUs for each of those */
    bool wraps;     /* full objects start over */
};

static int compare_threads(const void *left, const void *right) {
    const struct thread *one = *(const struct thread *const *)left;
    const struct thread *two = *(const struct thread *const *)right;
    return one->distance != two->distance ? one->distance - two->distance : (int)(one - two);
}

static int object_of(const struct work *work, int cpu, enum level level) {
    return work->threads[work->starts[cpu]]->objects[level];
}

/* When hardware threads only make up for a lack of cores, every core is used before any is shared:
 * so many threads are left out, from the last core's back. */
static void list_threads(struct work *work, int spared) {
    const struct machine *machine = work->machine;
    work->thread_count = 0;
    for (const struct thread *thread = machine_end(machine); thread-- > machine->threads;) {
        bool is_sibling = thread > machine->threads && thread[-1].is_usable &&
                          thread[-1].objects[LEVEL_CORE] == thread->objects[LEVEL_CORE];
        if (thread->is_usable && !(is_sibling && spared-- > 0))
            work->threads[work->thread_count++] = thread;
    }
    qsort(work->threads, (size_t)work->thread_count, sizeof *work->threads, compare_threads);
}

static void list_cpus_and_bins(struct work *work, enum level unit, enum level level) {
    work->cpu_count = work->bin_count = 0;
    for (int i = 0; i < work->thread_count; i++)
        if (!i || work->threads[i]->objects[unit] != work->threads[i - 1]->objects[unit])
            work->starts[work->cpu_count++] = i;
    work->starts[work->cpu_count] = work->thread_count;
    for (int cpu = 0; cpu < work->cpu_count; cpu++) {
        if (!cpu || object_of(work, cpu, level) != object_of(work, cpu - 1, level))
            work->bins[work->bin_count++] = (struct bin){{cpu, cpu}, cpu};
        work->bins[work->bin_count - 1].cpus.end++;
    }
}

static bool take(struct bin *bin, int width, struct share *share) {
    if (bin->cpus.end - bin->next < width)
        return false;
    share->cpus = (struct span){bin->next, bin->next + width};
    bin->next += width;
    return true;
}

/* From the bin whose turn it is, or the next of so many that has room. */
static bool take_in_turn(struct work *work, int *turn, int choices, int width,
                         struct share *share) {
    for (int i = 0; i < choices && i < work->bin_count; i++) {
        int position = (*turn + i) % work->bin_count;
        if (take(&work->bins[position], width, share)) {
            *turn = position + 1;
            return true;
        }
    }
    return false;
}

static void empty_bins(struct work *work) {
    for (struct bin *bin = work->bins; bin < work->bins + work->bin_count; bin++)
        bin->next = bin->cpus.first;
}

static int64_t total_threads(const struct mapping *mapping) {
    int64_t total = 0;
    for (int local = 0; local < mapping->count; local++)
        total += mapping->tenants[local].threads;
    return total;
}

static bool is_reordered(const struct policy *policy) {
    return policy->order == ORDER_BY_OBJECT || policy->order == ORDER_SPAN;
}

static bool try_to_fit(struct work *work, struct attempt attempt) {
    const struct policy *policy = work->policy;
    const struct mapping *mapping = work->mapping;
    int per_object = policy->map_level == LEVEL_HOST ? 0 : policy->per_object;
    bool is_one_bin = !per_object && policy->spread_level <= LEVEL_CORE;
    enum level level = is_one_bin ? LEVEL_HOST : policy->spread_level;
    int64_t needed =
        attempt.width ? mapping->count * (int64_t)attempt.width : total_threads(mapping);
    bool spares = level == LEVEL_HOST && !policy->counts_threads && !policy->device &&
                  attempt.unit == LEVEL_THREAD && needed == mapping->count;
    list_threads(work, spares ? machine_count(work->machine, LEVEL_THREAD) - mapping->count : 0);
    list_cpus_and_bins(work, attempt.unit, level);
    for (int local = 0, turn = 0; local < mapping->count; local++) {
        int threads = mapping->tenants[local].threads;
        int width = attempt.width ? attempt.width : threads * attempt.per_thread;
        if (per_object)
            turn = local / per_object;
        int choices = per_object ? 1 : work->bin_count;
        if (take_in_turn(work, &turn, choices, width, &work->shares[local]))
            continue;
        empty_bins(work);
        if (!attempt.wraps || !take_in_turn(work, &turn, choices, width, &work->shares[local]))
            return false;
    }
    return true;
}

int mapping_automatic_share(const struct mapping *mapping, int cpu_count) {
    int64_t total = total_threads(mapping);
    if (mapping->count < 2 || mapping->exceeds_quota)
        return 0;
    return total == cpu_count || (mapping->owns_cpus && cpu_count % total == 0)
               ? (int)(cpu_count / total)
               : 0;
}

static bool fit_automatically(struct work *work) {
    for (int unit = LEVEL_CORE; unit >= LEVEL_THREAD; unit--) {
        int share = mapping_automatic_share(work->mapping, machine_count(work->machine, unit));
        if (share)
            return try_to_fit(work, (struct attempt){unit, 0, share, false});
    }
    return false;
}

static enum error refuse(const struct work *work) {
    const struct policy *policy = work->policy;
    bool is_per_object = policy->per_object && policy->map_level != LEVEL_HOST;
    int ranks = is_per_object ? policy->per_object : work->mapping->count;
    int width = (int)max64(policy->width, 1);
    char place[48] = "";
    if (is_per_object || (policy->spread_level > LEVEL_CORE && policy->spread_level < LEVEL_HOST))
        snprintf(place, sizeof place, " %s %s", is_per_object ? "on each" : "within a",
                 level_name(policy->spread_level));
    return error_set(
        ERROR_ARG,
        "ask for less, count hardware threads with --use-hwthread-cpus, or let ranks "
        "share CPUs with --oversubscribe",
        "the placement asks for %d rank%s with %d %s%s each%s, but the job has %s there", ranks,
        ranks == 1 ? "" : "s", width,
        level_name(policy->counts_threads ? LEVEL_THREAD : LEVEL_CORE), width == 1 ? "" : "s",
        place, machine_summary(work->machine));
}

/* What was asked for outright must fit. The ranks' threads get CPUs of their own if they can. */
static enum error fit_as_asked(struct work *work) {
    const struct policy *policy = work->policy;
    bool binds_cpus =
        policy->width || (policy->bind == BIND_TO_LEVEL && policy->bind_level <= LEVEL_CORE);
    bool is_strict = !policy->may_overload &&
                     (binds_cpus || (policy->per_object && policy->map_level != LEVEL_HOST));
    bool needs_cores = is_strict && binds_cpus && !policy->counts_threads &&
                       (policy->bind != BIND_TO_LEVEL || policy->bind_level != LEVEL_THREAD);
    int largest = policy->counts_threads ? LEVEL_THREAD : LEVEL_CORE;
    int smallest = needs_cores ? LEVEL_CORE : LEVEL_THREAD;
    int width = (int)max64(policy->width, 1);
    work->mapping->is_pinned = true;
    for (int by_threads = !policy->width; by_threads >= 0; by_threads--)
        for (int unit = largest; unit >= smallest; unit--)
            if (try_to_fit(work, (struct attempt){unit, by_threads ? 0 : width, 1, false}))
                return ERROR_NONE;
    if (is_strict || !try_to_fit(work, (struct attempt){largest, width, 1, true}))
        return refuse(work);
    work->mapping->is_pinned =
        binds_cpus || policy->spread_level > LEVEL_CORE || policy->per_object;
    return ERROR_NONE;
}

static int compare_shares(const void *left, const void *right) {
    const struct share *one = left, *two = right;
    if (one->turn != two->turn)
        return one->turn - two->turn;
    return one->cpus.first - two->cpus.first;
}

/* Shares of different widths belong to their programs, and stay with them. */
static void reorder(struct work *work) {
    struct share *shares = work->shares;
    size_t count = (size_t)work->mapping->count;
    for (size_t i = 0; i < count; i++)
        if (shares[i].cpus.end - shares[i].cpus.first != shares[0].cpus.end - shares[0].cpus.first)
            return;
    qsort(shares, count, sizeof *shares, compare_shares);
    for (size_t i = 0; i < count; i++) {
        shares[i].object = object_of(work, shares[i].cpus.first, work->policy->order_level);
        if (i && shares[i].object == shares[i - 1].object)
            shares[i].turn = shares[i - 1].turn + 1;
    }
    qsort(shares, count, sizeof *shares, compare_shares);
}

/* LEVEL_COUNT stands for the share itself. */
static enum level binding_level(const struct policy *policy) {
    if (policy->bind == BIND_TO_LEVEL)
        return policy->bind_level;
    if (!policy->width && policy->device)
        return LEVEL_NUMA;
    return policy->width || policy->map_level <= LEVEL_CORE || policy->map_level == LEVEL_HOST
               ? LEVEL_COUNT
               : policy->map_level;
}

static struct cpus widen(const struct work *work, struct span span, enum level level) {
    const struct machine *machine = work->machine;
    struct cpus objects = {0}, cpus = {0};
    if (level == LEVEL_COUNT) {
        for (int i = work->starts[span.first]; i < work->starts[span.end]; i++)
            cpus_add(&cpus, work->threads[i]->cpu);
        return cpus;
    }
    for (int cpu = span.first; cpu < span.end; cpu++)
        cpus_add(&objects, object_of(work, cpu, level) + 1); /* a small core may lack a cache */
    for (const struct thread *thread = machine->threads; thread < machine_end(machine); thread++)
        if (thread->is_usable && cpus_have(&objects, thread->objects[level] + 1))
            cpus_add(&cpus, thread->cpu);
    return cpus;
}

static enum error check_machine(const struct policy *policy, const struct machine *machine) {
    const enum level used[] = {policy->spread_level, policy->order_level, policy->bind_level};
    if (*machine->device_fault)
        return error_set(ERROR_ARG, "name one of the host's devices, as in --map-by dist:mlx5_0",
                         "%s", machine->device_fault);
    for (size_t i = 0; i < COUNT_OF(used); i++)
        if (!machine_count(machine, used[i]))
            return error_set(ERROR_ARG, "choose another object, such as numa or package",
                             "the placement asks for an %s, but the host has none; it has %s",
                             level_name(used[i]), machine_summary(machine));
    return ERROR_NONE;
}

static enum error map_by_objects(const struct policy *policy, const struct machine *machine,
                                 struct mapping *mapping) {
    size_t room = (size_t)machine->thread_count + 1;
    struct work work = {.policy = policy,
                        .machine = machine,
                        .mapping = mapping,
                        .threads = memory_zeroed(room, sizeof *work.threads),
                        .starts = memory_zeroed(room, sizeof *work.starts),
                        .bins = memory_zeroed(room, sizeof *work.bins),
                        .shares = memory_zeroed((size_t)mapping->count, sizeof *work.shares)};
    enum error error = ERROR_NONE;
    if (policy_is_automatic(policy))
        mapping->is_pinned = fit_automatically(&work);
    else
        error = fit_as_asked(&work);
    if (!error && mapping->is_pinned && is_reordered(policy))
        reorder(&work);
    for (int local = 0; !error && mapping->is_pinned && local < mapping->count; local++)
        mapping->tenants[local].cpus = widen(&work, work.shares[local].cpus, binding_level(policy));
    free(work.threads);
    free(work.starts);
    free(work.bins);
    free(work.shares);
    return error;
}

static enum error map_by_rankfile(const struct policy *policy, const struct machine *machine,
                                  struct mapping *mapping) {
    enum numbering numbering = policy->counts_threads ? NUMBERING_THREADS : NUMBERING_CORES;
    for (struct tenant *each = mapping->tenants; each < mapping->tenants + mapping->count; each++)
        if (machine_select(machine, each->slots, numbering, &each->cpus))
            return error_set(ERROR_ARG, error_fix(),
                             "the rankfile gives rank %d slot=%.80s, but %s", each->rank,
                             each->slots, error_cause());
    return ERROR_NONE;
}

/* In 0,2+3,4-5 the ranks get 0, both 2 and 3, then 4, then 5, and then 0 again. */
static enum error map_by_list(const char *list, const struct machine *machine,
                              struct mapping *mapping) {
    struct cpus cpus;
    if (machine_select(machine, list, NUMBERING_KERNEL, &cpus))
        return error_set(ERROR_ARG, error_fix(), "in --bind-to user:%.80s, %s", list,
                         error_cause());
    const char *next = list;
    for (int local = 0; local < mapping->count;) {
        char *item = memory_format("%.*s", (int)strcspn(next, ","), next);
        machine_select(machine, item, NUMBERING_KERNEL, &cpus);
        if (strchr(item, '+'))
            mapping->tenants[local++].cpus = cpus;
        for (int cpu = 0; !strchr(item, '+') && cpu < CPUS_MAX && local < mapping->count; cpu++)
            if (cpus_have(&cpus, cpu))
                cpus_add(&mapping->tenants[local++].cpus, cpu);
        next = next[strlen(item)] ? next + strlen(item) + 1 : list;
        free(item);
    }
    return ERROR_NONE;
}

/* Whether more ranks are confined to these CPUs than there are. */
static bool is_overfull(const struct mapping *mapping, const struct cpus *cpus) {
    int room = cpus_count(cpus);
    for (int local = 0; local < mapping->count && room >= 0; local++)
        room -= cpus_include(cpus, &mapping->tenants[local].cpus);
    return room < 0;
}

static bool is_crowded(const struct mapping *mapping) {
    struct cpus all = {0};
    for (int local = 0; local < mapping->count; local++)
        CPU_OR_S(sizeof all, all.sets, all.sets, mapping->tenants[local].cpus.sets);
    bool found = mapping->exceeds_quota || cpus_count(&all) < mapping->count;
    for (int local = 0; local < mapping->count && !found; local++)
        found = is_overfull(mapping, &mapping->tenants[local].cpus);
    return found;
}

enum error mapping_make(const struct policy *policy, const struct machine *machine,
                        struct mapping *mapping) {
    enum error error = check_machine(policy, machine);
    mapping->is_pinned = policy->bind != BIND_NONE;
    if (!error && mapping->is_pinned)
        error = policy->rankfile               ? map_by_rankfile(policy, machine, mapping)
                : policy->bind == BIND_TO_LIST ? map_by_list(policy->bind_list, machine, mapping)
                                               : map_by_objects(policy, machine, mapping);
    if (error)
        return error;
    struct cpus usable = machine_usable(machine);
    for (int local = 0; !mapping->is_pinned && local < mapping->count; local++)
        mapping->tenants[local].cpus = usable;
    mapping->is_crowded = is_crowded(mapping);
    return policy->gpus ? gpus_assign(policy->gpus, machine, mapping) : ERROR_NONE;
}
