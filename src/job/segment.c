#include "job/segment.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/numbers.h"

enum { PAGE = 4096 };

static uint64_t chunk_bytes(const struct job_plan *plan) {
    return SEGMENT_SHUTTLE_SPACE +
           (uint64_t)(SEGMENT_SHARED_CHUNKS + plan->local_count) * SEGMENT_CHUNK_SIZE;
}

static uint64_t control_bytes(const struct job_plan *plan) {
    return (uint64_t)round_up(SEGMENT_CONTROL_SIZE + 4 * plan->local_count, 2 * CACHE_LINE);
}

static uint64_t append(struct segment *layout, uint64_t size, int64_t alignment) {
    uint64_t start = (uint64_t)round_up((int64_t)layout->size, alignment);
    layout->size = start + size;
    return start;
}

static void lay_out(struct segment *layout) {
    const struct job_plan *plan = &layout->plan;
    uint64_t ranks = (uint64_t)plan->local_count;
    uint64_t cards = plan->networked ? (uint64_t)plan->host_count : 0;
    uint64_t sharers = ranks > 1 && !plan->tcp_only ? ranks : 0;
    layout->size = sizeof *layout;
    layout->ring_size = ranks <= SEGMENT_FEW_RANKS ? 4 * PAGE : PAGE;
    layout->runs_at = append(layout, (uint64_t)plan->run_count * sizeof(struct job_run), 8);
    layout->locals_at = append(layout, ranks * sizeof(int32_t), 8);
    layout->firsts_at = append(layout, (uint64_t)plan->host_count * sizeof(int32_t), 8);
    layout->cards_at = append(layout, cards * card_size(plan->max_local_count), 8);
    layout->seats_at = append(layout, ranks * sizeof(struct seat), alignof(struct seat));
    layout->statements_at = append(layout, ranks * sizeof(struct statement), CACHE_LINE);
    layout->sheets_at =
        append(layout, 2 * sharers * SEGMENT_BOARDS * SEGMENT_SHEET_SIZE, 2 * CACHE_LINE);
    layout->rings_at = append(layout, ranks * ranks * layout->ring_size, PAGE);
    layout->chunks_at = append(layout, ranks * chunk_bytes(plan), PAGE);
    layout->controls_at = append(layout, ranks * SEGMENT_CONTROLS * control_bytes(plan), PAGE);
    layout->boards_at = append(layout, sharers * SEGMENT_BOARDS * SEGMENT_BOARD_SIZE, PAGE);
}

static enum error no_shared_memory(const char *step) {
    bool files = errno == EMFILE || errno == ENFILE;
    return error_set(ERROR_NO_MEM,
                     files ? "raise the open-file limit (`ulimit -n`)"
                           : "raise `ulimit -v`, or start fewer ranks on this host",
                     "the memory that the host's ranks share could not be %s: %s", step,
                     strerror(errno));
}

bool segment_file_may_hold(uint64_t size) {
    struct rlimit file_size;
    return getrlimit(RLIMIT_FSIZE, &file_size) == 0 && size <= file_size.rlim_cur;
}

static bool make_source(uint64_t size, struct segment_source *source) {
    *source = (struct segment_source){.fd = -1, .system_v_id = -1};
    if (segment_file_may_hold(size))
        source->fd = memfd_create("muster", MFD_CLOEXEC);
    if (source->fd >= 0)
        return ftruncate(source->fd, (off_t)size) == 0;
    source->system_v_id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    return source->system_v_id >= 0;
}

/* Once for the host, where each rank would otherwise search the runs. */
static void index_runs(struct segment *segment, const struct job_run *runs) {
    int32_t *locals = (int32_t *)((char *)segment + segment->locals_at);
    int32_t *firsts = (int32_t *)((char *)segment + segment->firsts_at);
    for (const struct job_run *run = runs; run < runs + segment->plan.run_count; run++) {
        if (run->first_local == 0)
            firsts[run->host] = run->first_rank;
        for (int i = 0; run->host == segment->plan.host && i < run->count; i++)
            locals[run->first_local + i] = run->first_rank + i;
    }
}

enum error segment_create(const struct job_plan *plan, const struct job_run *runs,
                          struct segment_source *source, struct segment **segment) {
    struct segment layout = {.plan = *plan};
    lay_out(&layout);
    enum error error =
        make_source(layout.size, source) ? segment_map(*source, segment) : no_shared_memory("made");
    if (source->system_v_id >= 0)
        shmctl(source->system_v_id, IPC_RMID, NULL);
    if (error) {
        if (source->fd >= 0)
            close(source->fd);
        return error;
    }
    memcpy(*segment, &layout, sizeof layout);
    memcpy((char *)*segment + layout.runs_at, runs, (size_t)plan->run_count * sizeof *runs);
    index_runs(*segment, runs);
    return ERROR_NONE;
}

static size_t source_size(struct segment_source source) {
    struct stat file;
    struct shmid_ds shared;
    uint64_t size = 0; /* once it is laid out, annexes may follow it in the file */
    if (pread(source.fd, &size, sizeof size, offsetof(struct segment, size)) > 0 && size)
        return size;
    if (source.fd >= 0)
        return fstat(source.fd, &file) == 0 ? (size_t)file.st_size : 0;
    return shmctl(source.system_v_id, IPC_STAT, &shared) == 0 ? shared.shm_segsz : 0;
}

enum error segment_map(struct segment_source source, struct segment **segment) {
    size_t size = source_size(source);
    void *memory = source.fd < 0
                       ? shmat(source.system_v_id, NULL, 0)
                       : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, source.fd, 0);
    if (memory == MAP_FAILED)
        return no_shared_memory("mapped");
    /* A core dump would fill in every sparse page, and write the job's secret to disk. */
    madvise(memory, size, MADV_DONTDUMP);
    *segment = memory;
    return ERROR_NONE;
}

void segment_unmap(struct segment *segment) {
    munmap(segment, segment->size);
}

static const struct job_run *runs_of(const struct segment *segment) {
    return (const struct job_run *)((const char *)segment + segment->runs_at);
}

struct job_place segment_place(const struct segment *segment, int rank) {
    const struct job_run *run = runs_of(segment);
    for (int left = segment->plan.run_count; left > 1; left -= left / 2)
        if (run[left / 2].first_rank <= rank)
            run += left / 2;
    int skipped = rank - run->first_rank;
    return (struct job_place){run->host, run->first_local + skipped, run->program,
                              run->count - skipped};
}

int segment_rank_of_local(const struct segment *segment, int local) {
    return ((const int32_t *)((const char *)segment + segment->locals_at))[local];
}

int segment_first_rank_on(const struct segment *segment, int host) {
    return ((const int32_t *)((const char *)segment + segment->firsts_at))[host];
}

static void *element(struct segment *segment, uint64_t start, int64_t index, uint64_t size) {
    return (char *)segment + start + (uint64_t)index * size;
}

struct card *segment_card(struct segment *segment, int host) {
    return element(segment, segment->cards_at, host, card_size(segment->plan.max_local_count));
}

struct seat *segment_seat(struct segment *segment, int local) {
    return element(segment, segment->seats_at, local, sizeof(struct seat));
}

struct statement *segment_statement(struct segment *segment, int local) {
    return element(segment, segment->statements_at, local, sizeof(struct statement));
}

void *segment_ring(struct segment *segment, int reader, int writer) {
    int64_t index = (int64_t)reader * segment->plan.local_count + writer;
    return element(segment, segment->rings_at, index, segment->ring_size);
}

void *segment_chunks(struct segment *segment, int owner) {
    return element(segment, segment->chunks_at, owner, chunk_bytes(&segment->plan));
}

void *segment_control(struct segment *segment, int owner, int index) {
    int64_t position = (int64_t)index * segment->plan.local_count + owner;
    return element(segment, segment->controls_at, position, control_bytes(&segment->plan));
}

void *segment_sheet(struct segment *segment, int owner, int index) {
    int64_t position = (int64_t)index * segment->plan.local_count + owner;
    return element(segment, segment->sheets_at, position, SEGMENT_SHEET_SIZE);
}

void *segment_board(struct segment *segment, int owner, int index) {
    int64_t position = (int64_t)index * segment->plan.local_count + owner;
    return element(segment, segment->boards_at, position, SEGMENT_BOARD_SIZE);
}
