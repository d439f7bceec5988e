/* What a window says about itself, where its memory lies, and attaching to a dynamic one.
 * Ranks: 1 3 */
#include <stdint.h>

#include "window.h"

enum { SIZE = 24 };

static void *attribute(MPI_Win win, int keyval) {
    void *value = NULL;
    int found = 0;
    MPI_Win_get_attr(win, keyval, &value, &found);
    CHECK(found);
    return value;
}

static int deletions, handled;

static int count_deletion(MPI_Win win, int keyval, void *value, void *state) {
    (void)keyval, (void)state;
    CHECK(value == &deletions && *(int *)attribute(win, MPI_WIN_DISP_UNIT) == 1);
    deletions++;
    return MPI_SUCCESS;
}

static void note_error(MPI_Win *win, int *code, ...) {
    CHECK(attribute(*win, MPI_WIN_SIZE));
    handled = check_class_of(*code);
}

static void describes_itself(const struct window *window) {
    static const int flavors[] = {MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE,
                                  MPI_WIN_FLAVOR_DYNAMIC, MPI_WIN_FLAVOR_SHARED};
    MPI_Win win = window->handle;
    CHECK(attribute(win, MPI_WIN_BASE) == (window->kind == DYNAMIC ? MPI_BOTTOM : window->base));
    CHECK_EQUAL(*(MPI_Aint *)attribute(win, MPI_WIN_SIZE), window->kind == DYNAMIC ? 0 : SIZE);
    CHECK_EQUAL(*(int *)attribute(win, MPI_WIN_CREATE_FLAVOR), flavors[window->kind]);
    CHECK_EQUAL(*(int *)attribute(win, MPI_WIN_MODEL), MPI_WIN_UNIFIED);

    int number = 0;
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &number, NULL);
    MPI_Win_set_attr(win, number, &deletions);
    MPI_Win_free_keyval(&number);

    char name[MPI_MAX_OBJECT_NAME];
    MPI_Win_set_name(win, "halo  ");
    MPI_Win_get_name(win, name, &number);
    CHECK_TEXT(name, "halo");

    MPI_Group group;
    MPI_Win_get_group(win, &group);
    MPI_Group_size(group, &number);
    CHECK_EQUAL(number, world_size);
    MPI_Group_free(&group);

    MPI_Errhandler handler;
    MPI_Win_create_errhandler(note_error, &handler);
    MPI_Win_set_errhandler(win, handler);
    MPI_Errhandler_free(&handler);
    MPI_Win_complete(win);
    CHECK_EQUAL(handled, MPI_ERR_RMA_SYNC);
    MPI_Win_call_errhandler(win, MPI_ERR_OTHER);
    CHECK_EQUAL(handled, MPI_ERR_OTHER);
}

static MPI_Info info_of(const char *key, const char *value) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

static void expect_hint(MPI_Win win, const char *key, const char *expected) {
    MPI_Info info;
    char value[40] = "";
    int size = sizeof value, found = 0;
    MPI_Win_get_info(win, &info);
    MPI_Info_get_string(info, key, &size, value, &found);
    CHECK_TEXT(value, expected);
    MPI_Info_free(&info);
}

static void hints_are_kept_and_alignment_honoured(void) {
    MPI_Win win;
    void *base = NULL;
    MPI_Info info = info_of("mpi_minimum_memory_alignment", "65536");
    MPI_Info_set(info, "no_locks", "perhaps");
    MPI_Win_allocate(SIZE, 1, info, MPI_COMM_WORLD, &base, &win);
    CHECK_EQUAL((uintptr_t)base % 65536, 0);
    expect_hint(win, "no_locks", "false");
    expect_hint(win, "accumulate_ordering", "rar,raw,war,waw");
    MPI_Info_set(info, "accumulate_ordering", "none");
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "8");
    MPI_Win_set_info(win, info);
    expect_hint(win, "accumulate_ordering", "none");
    expect_hint(win, "mpi_minimum_memory_alignment", "65536");
    MPI_Info_free(&info);
    MPI_Win_free(&win);
}

/* Rank r has 3r bytes, so the first has none and the others' are not aligned. */
static void shared_parts_follow_each_other(void) {
    MPI_Comm host;
    MPI_Win win;
    char *own = NULL, *part = NULL, *expected = NULL;
    int rank = 0, ranks = 0, unit = 0;
    MPI_Aint size = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &rank);
    MPI_Comm_size(host, &ranks);
    MPI_Win_allocate_shared(3 * rank, 1 + rank, MPI_INFO_NULL, host, &own, &win);
    MPI_Comm_free(&host);
    for (int i = 0; i < 3 * rank; i++)
        own[i] = (char)rank;
    MPI_Win_fence(0, win);
    MPI_Win_shared_query(win, MPI_PROC_NULL, &size, &unit, &expected);
    CHECK_EQUAL(size, ranks > 1 ? 3 : 0);
    for (int other = 1; other < ranks; other++, expected += size) {
        MPI_Win_shared_query(win, other, &size, &unit, &part);
        CHECK(part == expected && size == 3 * other && unit == 1 + other);
        CHECK_EQUAL(part[size - 1], other);
    }
    MPI_Win_free(&win);
}

static void an_empty_part_among_gaps_has_no_address(void) {
    MPI_Win win;
    void *own = NULL, *part = &own;
    MPI_Aint size = -1;
    int unit = 0;
    MPI_Info info = info_of("alloc_shared_noncontig", "true");
    MPI_Win_allocate_shared(world_rank, 1, info, MPI_COMM_WORLD, &own, &win);
    MPI_Win_shared_query(win, 0, &size, &unit, &part);
    CHECK(size == 0 && part == NULL);
    MPI_Info_free(&info);
    MPI_Win_free(&win);
}

/* The first to leave MPI_Win_create may be answered by a rank that is still inside it. Each rank
 * has another number of windows, so that none can be taken for another. */
static void a_new_window_answers_at_once(void) {
    MPI_Win others[8], win;
    int value = world_rank, found = -1, count = world_rank % COUNT_OF(others) + 1;
    for (int i = 0; i < count; i++)
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, &others[i]);
    for (int round = 0; round < 50; round++) {
        MPI_Win_create(&value, sizeof value, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
        MPI_Win_lock(MPI_LOCK_SHARED, next_rank(), 0, win);
        MPI_Get(&found, 1, MPI_INT, next_rank(), 0, 1, MPI_INT, win);
        MPI_Win_unlock(next_rank(), win);
        CHECK_EQUAL(found, next_rank());
        MPI_Win_free(&win);
    }
    for (int i = 0; i < count; i++)
        MPI_Win_free(&others[i]);
}

/* More than have their locks in the host's segment, and some more on one rank than on the rest. */
static void many_windows_live_at_once(void) {
    enum { WINDOWS = 70 };
    MPI_Win wins[WINDOWS], extra;
    MPI_Comm some;
    int values[WINDOWS] = {0};
    MPI_Comm_split(MPI_COMM_WORLD, world_rank < 2, 0, &some);
    MPI_Win_create_dynamic(MPI_INFO_NULL, some, &extra);
    for (int i = 0; i < WINDOWS; i++)
        MPI_Win_create(&values[i], sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &wins[i]);
    for (int i = 0; i < WINDOWS; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, wins[i]);
        MPI_Accumulate(&i, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, wins[i]);
        MPI_Win_unlock(0, wins[i]);
    }
    for (int i = 0; i < WINDOWS; i++) {
        MPI_Win_free(&wins[i]);
        CHECK_EQUAL(values[i], world_rank == 0 ? i * world_size : 0);
    }
    MPI_Win_free(&extra);
    MPI_Comm_free(&some);
}

/* A part that cannot be mapped has size 0. */
static void allocated_parts_show_where_mapped(const struct window *window) {
    const char *net = getenv("MUSTER_NET");
    int is_mapped = window->kind == SHARED || world_size == 1 ||
                    (window->kind == ALLOCATED && !net && window_kind_count() > SHARED);
    int *part = NULL, unit = 0;
    MPI_Aint size = -1;
    if (window->kind == DYNAMIC)
        return;
    *(int *)window->base = world_rank;
    MPI_Win_fence(0, window->handle);
    MPI_Win_shared_query(window->handle, next_rank(), &size, &unit, &part);
    CHECK(size == SIZE || (size == 0 && !is_mapped));
    if (size)
        CHECK_EQUAL(*part, next_rank());
    /* That stands for the lowest rank with memory, even where only a higher one's is in reach. */
    MPI_Win_shared_query(window->handle, MPI_PROC_NULL, &size, &unit, &part);
    CHECK(size == SIZE ? *part == 0 : size == 0 && !is_mapped);
}

/* One access spans two neighbouring regions, and a datatype reaches two that lie apart. */
static void accesses_follow_attachments(void) {
    int memory[8] = {0}, values[2] = {5, 6};
    MPI_Aint own = 0, start = 0;
    MPI_Win win;
    MPI_Datatype apart;
    MPI_Type_vector(2, 1, 5, MPI_INT, &apart);
    MPI_Type_commit(&apart);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_attach(win, &memory[7], sizeof(int));
    MPI_Win_attach(win, &memory[0], sizeof(int));
    MPI_Win_attach(win, &memory[1], 2 * sizeof(int));
    MPI_Get_address(memory, &own);
    MPI_Sendrecv(&own, 1, MPI_AINT, previous_rank(), 0, &start, 1, MPI_AINT, next_rank(), 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Win_lock_all(0, win);
    CHECK_EQUAL(MPI_Put(values, 2, MPI_INT, next_rank(), start, 2, MPI_INT, win), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Put(values, 2, MPI_INT, next_rank(), start + 8, 1, apart, win), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Win_flush_all(win), MPI_SUCCESS);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(memcmp(memory, (int[]){5, 6, 5, 0, 0, 0, 0, 6}, sizeof memory) == 0);
    MPI_Win_detach(win, &memory[0]);
    MPI_Barrier(MPI_COMM_WORLD);
    int code = MPI_Put(&values[1], 1, MPI_INT, next_rank(), start, 1, MPI_INT, win);
    CHECK_ERROR(code ? code : MPI_Win_flush_all(win), MPI_ERR_RMA_RANGE);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    CHECK_EQUAL(memory[0], 5);
    MPI_Type_free(&apart);
}

/* Untouched pages cost nothing, so this needs little memory. */
static void displacements_have_64_bits(void) {
    const MPI_Aint far = (MPI_Aint)1 << 31;
    MPI_Win win;
    char *base = NULL, value = (char)(1 + world_rank);
    MPI_Win_allocate(world_rank == 0 ? far + world_size : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                     &base, &win);
    MPI_Win_fence(0, win);
    MPI_Put(&value, 1, MPI_CHAR, 0, far + world_rank, 1, MPI_CHAR, win);
    MPI_Win_fence(0, win);
    for (int rank = 0; rank < world_size && world_rank == 0; rank++)
        CHECK_EQUAL(base[far + rank], 1 + rank);
    MPI_Win_free(&win);
}

int main(void) {
    check_start();
    ON_EACH_KIND(describes_itself, SIZE);
    CHECK_EQUAL(deletions, window_kind_count());
    ON_EACH_KIND(allocated_parts_show_where_mapped, SIZE);
    check_case("other");
    hints_are_kept_and_alignment_honoured();
    shared_parts_follow_each_other();
    if (window_kind_count() > SHARED)
        an_empty_part_among_gaps_has_no_address();
    a_new_window_answers_at_once();
    many_windows_live_at_once();
    accesses_follow_attachments();
    displacements_have_64_bits();
    return check_finish();
}
