#include "launch/description.h"

#include <event2/buffer.h>
#include <string.h>

#include "base/memory.h"
#include "job/limits.h"

int description_host_of(const struct description *description, int rank) {
    const struct job_run *run = description->runs;
    for (int left = description->plan.run_count; left > 1; left -= left / 2)
        if (run[left / 2].first_rank <= rank)
            run += left / 2;
    return rank < 0 ? -1 : run->host;
}

static void write_text(struct evbuffer *output, const char *text) {
    evbuffer_add(output, text, strlen(text) + 1);
}

static void write_words(struct evbuffer *output, const struct words *words) {
    evbuffer_add(output, &words->count, sizeof words->count);
    for (int i = 0; i < words->count; i++)
        write_text(output, words->items[i]);
}

void description_write(const struct description *description, struct evbuffer *output) {
    evbuffer_add(output, &description->plan, sizeof description->plan);
    evbuffer_add(output, &description->keep_mpi, sizeof(bool));
    evbuffer_add(output, &description->agents_share_hosts, sizeof(bool));
    evbuffer_add(output, &description->at_terminal, sizeof(bool));
    evbuffer_add(output, &description->program_count, sizeof(int));
    evbuffer_add(output, description->runs,
                 (size_t)description->plan.run_count * sizeof *description->runs);
    write_words(output, &description->hosts);
    write_words(output, &description->environment);
    write_words(output, &description->slots);
    evbuffer_add(output, &description->input_rank, sizeof(int));
    evbuffer_add(output, &description->habits, sizeof description->habits);
    write_text(output, description->folder);
    write_text(output, description->agent_path);
    for (int i = 0; i < description->program_count; i++) {
        write_words(output, &description->programs[i].arguments);
        write_words(output, &description->programs[i].assignments);
        write_text(output, description->programs[i].folder);
        evbuffer_add(output, &description->programs[i].is_isolated, sizeof(bool));
    }
}

struct reader {
    const char *next;
    size_t left;
};

static bool read_bytes(struct reader *reader, void *bytes, size_t size) {
    if (size > reader->left)
        return false;
    memcpy(bytes, reader->next, size);
    reader->next += size;
    reader->left -= size;
    return true;
}

static bool is_truth(const void *byte) {
    return *(const uint8_t *)byte <= 1;
}

static bool read_truth(struct reader *reader, bool *truth) {
    return read_bytes(reader, truth, sizeof *truth) && is_truth(truth);
}

static bool read_text(struct reader *reader, const char **text) {
    size_t size = strnlen(reader->next, reader->left) + 1;
    if (size > reader->left)
        return false;
    char *copy = memory_allocate(size);
    *text = copy;
    return read_bytes(reader, copy, size);
}

static bool read_words(struct reader *reader, struct words *words) {
    int count;
    if (!read_bytes(reader, &count, sizeof count))
        return false;
    for (const char *text; count > 0 && read_text(reader, &text); count--)
        words_add(words, text);
    return count == 0;
}

static bool read_runs(struct reader *reader, struct description *description) {
    size_t count = (size_t)description->plan.run_count;
    if (count > reader->left)
        return false;
    description->runs = memory_zeroed(count, sizeof *description->runs);
    return read_bytes(reader, description->runs, count * sizeof *description->runs);
}

static bool read_programs(struct reader *reader, struct description *description) {
    size_t count = (size_t)description->program_count;
    if (count > reader->left)
        return false;
    description->programs = memory_zeroed(count, sizeof *description->programs);
    for (size_t i = 0; i < count; i++) {
        struct program *program = &description->programs[i];
        if (!read_words(reader, &program->arguments) || !program->arguments.count ||
            !read_words(reader, &program->assignments) || !read_text(reader, &program->folder) ||
            !read_truth(reader, &program->is_isolated))
            return false;
    }
    return true;
}

static bool is_plan_sound(const struct job_plan *plan) {
    return plan->size > 0 && plan->size <= MOST_RANKS && plan->max_local_count > 0 &&
           plan->max_local_count <= MOST_LOCAL_RANKS && !plan->local_count &&
           is_truth(&plan->crowded) && is_truth(&plan->networked) && is_truth(&plan->tcp_only);
}

/* The runs number the job's ranks, and those of each host, with no gap. */
static bool are_runs_sound(const struct description *job) {
    int *dealt = memory_zeroed((size_t)job->hosts.count, sizeof *dealt);
    int ranks = 0, hosts = 0;
    const struct job_run *run = job->runs, *end = run + job->plan.run_count;
    for (; run < end && run->first_rank == ranks && ranks < job->plan.size; run++) {
        if ((unsigned)run->host >= (unsigned)job->hosts.count ||
            (unsigned)run->program >= (unsigned)job->program_count ||
            run->first_local != dealt[run->host] || run->count < 1 ||
            run->count > job->plan.max_local_count - run->first_local)
            break;
        hosts += !run->first_local;
        dealt[run->host] += run->count;
        ranks += run->count;
    }
    free(dealt);
    return run == end && ranks == job->plan.size && hosts == job->hosts.count;
}

bool description_read(const void *bytes, size_t size, struct description *description) {
    struct reader reader = {bytes, size};
    *description = (struct description){0};
    return read_bytes(&reader, &description->plan, sizeof description->plan) &&
           read_truth(&reader, &description->keep_mpi) &&
           read_truth(&reader, &description->agents_share_hosts) &&
           read_truth(&reader, &description->at_terminal) &&
           read_bytes(&reader, &description->program_count, sizeof(int)) &&
           read_runs(&reader, description) && read_words(&reader, &description->hosts) &&
           read_words(&reader, &description->environment) &&
           read_words(&reader, &description->slots) &&
           read_bytes(&reader, &description->input_rank, sizeof(int)) &&
           read_bytes(&reader, &description->habits, sizeof description->habits) &&
           read_text(&reader, &description->folder) &&
           read_text(&reader, &description->agent_path) && read_programs(&reader, description) &&
           reader.left == 0 && description->hosts.count == description->plan.host_count &&
           is_plan_sound(&description->plan) && are_runs_sound(description) &&
           description->input_rank >= INPUT_TO_ALL &&
           description->input_rank < description->plan.size;
}
