#include "launch/binding.h"

#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "job/numa.h"
#include "launch/environment.h"
#include "launch/picture.h"
#include "launch/survey.h"
#include "launch/this_host.h"

static int number_in(const struct words *environment, const char *name) {
    const char *text = environment_find(environment, name);
    return text ? (int)max64(min64(strtol(text, NULL, 10), CPUS_MAX * 1024), 0) : 0;
}

/* Slurm gave the job the CPUs that it sees, and with as many ranks as there are tasks no second
 * mpiexec is likely to run beside it. */
static bool owns_cpus(const struct description *job, const struct words *environment, int threads) {
    return number_in(environment, "SLURM_CPUS_ON_NODE") == threads &&
           number_in(environment, "SLURM_NTASKS") == job->plan.size;
}

static struct mapping list_tenants(const struct description *job, int host, bool is_remote,
                                   int thread_count) {
    struct mapping mapping = {
        .tenants = memory_zeroed((size_t)job->plan.max_local_count, sizeof *mapping.tenants)};
    int program = -1, threads = 1;
    for (const struct job_run *run = job->runs; run < job->runs + job->plan.run_count; run++) {
        if (run->host != host)
            continue;
        if (run->program != program) {
            program = run->program;
            struct words variables =
                environment_of_program(job, &job->programs[program], is_remote);
            threads = (int)max64(max64(number_in(&variables, "OMP_NUM_THREADS"), 1),
                                 number_in(&variables, "SLURM_CPUS_PER_TASK"));
            mapping.owns_cpus = owns_cpus(job, &variables, thread_count);
            mapping.visible_gpus = environment_find(&variables, "CUDA_VISIBLE_DEVICES");
            free(variables.items);
        }
        for (int rank = run->first_rank; rank < run->first_rank + run->count; rank++) {
            struct tenant *tenant = &mapping.tenants[mapping.count++];
            tenant->rank = rank;
            tenant->threads = threads;
            tenant->slots = rank < job->slots.count ? job->slots.items[rank] : "";
        }
    }
    return mapping;
}

/* False when the choice needs a topology: ranks with several cores each should not straddle its
 * objects. */
static bool map_without_topology(const struct policy *policy, struct mapping *mapping) {
    if (policy->cpu_set || policy->topology || policy->gpus ||
        (policy->bind != BIND_NONE && !policy_is_automatic(policy)))
        return false;
    mapping->is_crowded = mapping->exceeds_quota || mapping->count > cpus_thread_count();
    if (policy->bind == BIND_NONE || (!mapping_automatic_share(mapping, cpus_core_count()) &&
                                      !mapping_automatic_share(mapping, cpus_thread_count())))
        return true;
    if (policy->order == ORDER_BY_OBJECT || policy->order == ORDER_SPAN)
        return false;
    for (int local = 0; local < mapping->count; local++)
        if (mapping->tenants[local].threads > 1 ||
            !cpus_of_rank(local, mapping->count, &mapping->tenants[local].cpus))
            return false;
    mapping->is_pinned = true;
    return true;
}

static char *list_bindings(const char *host, const struct machine *machine,
                           struct mapping *mapping) {
    char *text;
    size_t size;
    for (int local = 0; !mapping->is_pinned && local < mapping->count; local++)
        mapping->tenants[local].cpus = machine_usable(machine);
    FILE *stream = open_memstream(&text, &size);
    picture_list(stream, host, machine, mapping);
    fclose(stream);
    return text;
}

enum error binding_make(const struct description *job, int host, bool is_remote,
                        struct binding *binding) {
    struct policy policy;
    struct machine *machine;
    struct mapping *mapping = &binding->mapping;
    *binding = (struct binding){.mapping = list_tenants(job, host, is_remote, cpus_thread_count())};
    mapping->exceeds_quota = mapping->count > 1 && cpus_exceed_quota(mapping->count);
    if (policy_read(&policy))
        return ERROR_ARG;
    bool is_done = map_without_topology(&policy, mapping);
    binding->sets_cpus = mapping->is_pinned;
    if (is_done && !policy.reports)
        return ERROR_NONE;
    enum error error = machine_load(policy.topology, policy_device(&policy), false, &machine);
    if (error) /* what nobody asked for is not worth a failure */
        return policy_is_automatic(&policy) && !policy.cpu_set && !policy.topology &&
                       !policy.reports && !policy.gpus
                   ? ERROR_NONE
                   : error;
    error = machine_confine(machine, &policy);
    if (!error && !is_done)
        error = mapping_make(&policy, machine, mapping);
    if (!error && policy.reports)
        binding->report = list_bindings(job->hosts.items[host], machine, mapping);
    binding->sets_cpus |= !is_done;
    free(machine);
    return error;
}

int *binding_nodes(const struct binding *binding) {
    const struct mapping *mapping = &binding->mapping;
    if (!binding->sets_cpus || !numa_has_several_nodes())
        return NULL;
    int *nodes = memory_zeroed((size_t)mapping->count, sizeof *nodes);
    for (int local = 0; local < mapping->count; local++)
        nodes[local] = mapping->is_pinned ? numa_node_of(&mapping->tenants[local].cpus) : -1;
    return nodes;
}

static enum error rehearse_host(const struct description *job, const struct policy *policy,
                                int host) {
    const char *name = job->hosts.items[host];
    const struct machine *machine;
    enum error error = survey_machine(name, &machine);
    if (error)
        return error;
    struct mapping mapping = list_tenants(job, host, false, machine_count(machine, LEVEL_THREAD));
    if (!policy->topology && this_host_is(name))
        mapping.exceeds_quota = mapping.count > 1 && cpus_exceed_quota(mapping.count);
    error = mapping_make(policy, machine, &mapping);
    if (error)
        error_set(error, error_fix(), "on %s, %s", name, error_cause());
    else
        picture_draw(stdout, name, machine, &mapping);
    if (!error && (policy->reports || policy->gpus))
        picture_list(stdout, name, machine, &mapping);
    free(mapping.tenants);
    return error;
}

enum error binding_rehearse(const struct description *job) {
    struct policy policy;
    enum error error = policy_read(&policy);
    if (!error)
        error = survey_take(&policy, &job->hosts);
    for (int host = 0; host < job->hosts.count && !error; host++)
        error = rehearse_host(job, &policy, host);
    if (!error)
        picture_explain(stdout);
    if (fflush(stdout) && !error)
        return error_set(ERROR_IO, NULL, "the output could not be written: %m");
    return error;
}
