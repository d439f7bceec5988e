/* Messages between two ranks from and to device memory: what the property tests do not reach. */
#include <pthread.h>

#include "words.h"

enum { SHORT = 100, LONG = 100000, SEVERAL_ROOMS = 1500000 };

static int other;

static void swap(const struct words *out, const struct words *in, int tag) {
    MPI_Sendrecv(out->memory, (int)out->count, MPI_INT, other, tag, in->memory, (int)in->count,
                 MPI_INT, other, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void swap_fresh(enum memory_kind from, enum memory_kind to, long count, int key) {
    struct words out = words_make(from, count, key + world_rank);
    struct words in = words_make(to, count, UNTOUCHED_WORD);
    swap(&out, &in, key);
    words_expect(&in, key + other);
    words_end(&in);
    words_end(&out);
}

static void every_pair_of_kinds(void) {
    for (enum memory_kind from = 0; from < MEMORY_KINDS; from++) {
        for (enum memory_kind to = 0; to < MEMORY_KINDS; to++) {
            check_case("kind %d to kind %d", from, to);
            long long direct = bytes_counted(true);
            swap_fresh(from, to, SHORT, 1);
            swap_fresh(from, to, LONG, 2);
            bool is_direct = expects_ipc() && from == ON_DEVICE && to != ON_HOST && to != PINNED;
            CHECK_EQUAL(bytes_counted(true) - direct, is_direct ? LONG * sizeof(int) : 0);
        }
    }
}

static void long_data_is_staged_in_segments(void) {
    check_case("staging");
    long long staged = bytes_counted(false);
    swap_fresh(POOLED, ON_DEVICE, SEVERAL_ROOMS, 3);
    CHECK_EQUAL(bytes_counted(false) - staged, sizeof(int) * 2 * SEVERAL_ROOMS);
}

/* The sizes differ, so that a new allocation may also lie across several old ones. */
static void addresses_are_used_again(void) {
    check_case("freed memory");
    for (int round = 0; round < 12; round++)
        swap_fresh(ON_DEVICE, ON_DEVICE, LONG + round / 2 % 3 * 30000L, 10 * round);
    CHECK(gpu_double_count("double_mappings") <= 1);
}

static void many_parts_of_one_allocation(enum memory_kind kind) {
    enum { PARTS = 24, PART = 40001 };
    check_case("parts, of kind %d", kind);
    struct words out = words_make(kind, (long)PARTS * PART, world_rank);
    struct words in = words_make(ON_DEVICE, (long)PARTS * PART, UNTOUCHED_WORD);
    long opens = gpu_double_count("double_opens");
    MPI_Request requests[2 * PARTS];
    for (long i = 0; i < PARTS; i++)
        MPI_Isend(out.memory + i * PART, PART, MPI_INT, other, (int)i, MPI_COMM_WORLD,
                  &requests[i]);
    for (long i = PARTS - 1; i >= 0; i--)
        MPI_Irecv(in.memory + i * PART, PART, MPI_INT, other, (int)i, MPI_COMM_WORLD,
                  &requests[PARTS + i]);
    MPI_Waitall(2 * PARTS, requests, MPI_STATUSES_IGNORE);
    CHECK(gpu_double_count("double_opens") - opens <= 1);
    words_expect(&in, other);
    words_end(&in);
    words_end(&out);
}

/* More than are kept track of are offered before any is received. */
static void very_many_allocations(void) {
    enum { BUFFERS = 140, COUNT = 17000 };
    check_case("many allocations");
    struct words each[BUFFERS];
    MPI_Request requests[BUFFERS];
    for (int i = 0; i < BUFFERS; i++)
        each[i] = words_make(ON_DEVICE, COUNT, world_rank ? UNTOUCHED_WORD : i);
    for (int i = 0; i < BUFFERS && !world_rank; i++)
        MPI_Isend(each[i].memory, COUNT, MPI_INT, 1, i, MPI_COMM_WORLD, &requests[i]);
    MPI_Sendrecv(NULL, 0, MPI_INT, other, BUFFERS, NULL, 0, MPI_INT, other, BUFFERS, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    for (int i = 0; i < BUFFERS && world_rank; i++)
        MPI_Irecv(each[i].memory, COUNT, MPI_INT, 0, i, MPI_COMM_WORLD, &requests[i]);
    MPI_Waitall(BUFFERS, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < BUFFERS; i++) {
        words_expect(&each[i], i);
        words_end(&each[i]);
    }
}

static void scattered_data_moves_in_bulk(bool is_regular, bool is_sender_scattered) {
    check_case("scattered, regular %d, at the sender %d", is_regular, is_sender_scattered);
    int *places = check_allocate(LONG, sizeof *places);
    for (int i = 0; i < LONG; i++)
        places[i] = 3 * i + (is_regular ? 0 : word_of(i, i) % 2);
    MPI_Datatype type;
    MPI_Type_create_indexed_block(LONG, 1, places, MPI_INT, &type);
    MPI_Type_commit(&type);
    struct words out = words_make(ON_DEVICE, 3L * LONG, world_rank);
    struct words in = words_make(ON_DEVICE, 3L * LONG, UNTOUCHED_WORD);
    long operations = gpu_double_count("double_operations");
    MPI_Sendrecv(out.memory, is_sender_scattered ? 1 : LONG, is_sender_scattered ? type : MPI_INT,
                 other, 0, in.memory, 1, type, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(gpu_double_count("double_operations") - operations < 200);
    for (int i = 0; i < LONG; i++)
        in.model[places[i]] = word_of(other, is_sender_scattered ? places[i] : i);
    MPI_Type_free(&type);
    free(places);
    words_end(&in);
    words_end(&out);
}

/* Allocations of this size lie side by side, so the datatype is one run across both. */
static void absolute_addresses(void) {
    enum { COUNT = 32 << 10 };
    check_case("absolute addresses");
    struct words out[] = {words_make(ON_DEVICE, COUNT, 1), words_make(ON_DEVICE, COUNT, 2)};
    struct words in = words_make(ON_DEVICE, 2L * COUNT, UNTOUCHED_WORD);
    MPI_Datatype type;
    MPI_Type_create_hindexed_block(
        2, COUNT, (MPI_Aint[]){(MPI_Aint)out[0].memory, (MPI_Aint)out[1].memory}, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Sendrecv(MPI_BOTTOM, 1, type, other, 0, in.memory, 2 * COUNT, MPI_INT, other, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
    for (long i = 0; i < 2; i++) {
        memcpy(in.model + i * COUNT, out[i].model, COUNT * sizeof(int));
        words_end(&out[i]);
    }
    words_end(&in);
}

static void truncation_and_replacement(long count) {
    check_case("truncating %ld", count);
    struct words out = words_make(ON_DEVICE, count, world_rank);
    struct words in = words_make(ON_DEVICE, count, UNTOUCHED_WORD);
    CHECK_ERROR(MPI_Sendrecv(out.memory, (int)count, MPI_INT, other, 0, in.memory, (int)count - 7,
                             MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
                MPI_ERR_TRUNCATE);
    for (long i = 0; i < count - 7; i++)
        in.model[i] = word_of(other, i);
    words_end(&in);
    MPI_Sendrecv_replace(out.memory, (int)count, MPI_INT, other, 0, other, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    words_expect(&out, other);
    words_end(&out);
}

/* The two sides cut the data differently, and not between the receiver's elements. */
static void partitions(int part, bool is_strided) {
    check_case("partitions of %d, strided %d", part, is_strided);
    MPI_Datatype triple = every_other_word(3);
    struct words out = words_make(ON_DEVICE, 6L * part, world_rank);
    struct words in = words_make(ON_DEVICE, 10L * part, UNTOUCHED_WORD);
    MPI_Request requests[2];
    MPI_Psend_init(out.memory, 6, part, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests);
    MPI_Precv_init(in.memory, 2, is_strided ? part : 3 * part, is_strided ? triple : MPI_INT, other,
                   0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Type_free(&triple);
    MPI_Startall(2, requests);
    for (int i = 5; i >= 0; i--)
        MPI_Pready(i, requests[0]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    for (long i = 0; i < 6L * part; i++)
        in.model[is_strided ? i / 3 * 5 + i % 3 * 2 : i] = word_of(other, i);
    words_end(&in);
    words_end(&out);
}

static void packing(enum memory_kind data_kind, enum memory_kind packed_kind, bool is_external) {
    check_case("packing kind %d into kind %d, external %d", data_kind, packed_kind, is_external);
    MPI_Datatype type = every_other_word(SHORT);
    struct words from = words_make(data_kind, 2L * SHORT, 5);
    struct words to = words_make(data_kind, 2L * SHORT, UNTOUCHED_WORD);
    struct words packed = words_make(packed_kind, SHORT, UNTOUCHED_WORD);
    int size = SHORT * sizeof(int);
    if (is_external) {
        MPI_Pack_external("external32", from.memory, 1, type, packed.memory, size, &(MPI_Aint){0});
        MPI_Unpack_external("external32", packed.memory, size, &(MPI_Aint){0}, to.memory, 1, type);
    } else {
        MPI_Pack(from.memory, 1, type, packed.memory, size, &(int){0}, MPI_COMM_WORLD);
        MPI_Unpack(packed.memory, size, &(int){0}, to.memory, 1, type, MPI_COMM_WORLD);
    }
    for (long i = 0; i < SHORT; i++) {
        to.model[2 * i] = from.model[2 * i];
        packed.model[i] = is_external ? (int)htobe32(from.model[2 * i]) : from.model[2 * i];
    }
    MPI_Type_free(&type);
    words_end(&from);
    words_end(&to);
    words_end(&packed);
}

/* The program does not synchronise, since cuMemcpy looks synchronous. A persistent send has seen
 * its buffer only before the copy. */
static void blocking_copy_just_before(enum memory_kind kind, bool is_persistent) {
    check_case("after cuMemcpy to kind %d, persistent %d", kind, is_persistent);
    struct words out = words_make(kind, SHORT, UNTOUCHED_WORD);
    struct words in = words_make(ON_HOST, SHORT, UNTOUCHED_WORD);
    MPI_Request requests[2];
    if (is_persistent) {
        MPI_Send_init(out.memory, SHORT, MPI_INT, other, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Recv_init(in.memory, SHORT, MPI_INT, other, 0, MPI_COMM_WORLD, &requests[1]);
    }
    for (int key = 0; key < 3; key++) {
        words_expect(&out, key);
        gpu_enter();
        CUDA(copy_blocking(out.memory, out.model, SHORT * sizeof(int)));
        gpu_leave();
        if (is_persistent) {
            MPI_Startall(2, requests);
            MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        } else {
            swap(&out, &in, 0);
        }
        words_expect(&in, key);
        words_check(&in);
    }
    for (int i = 0; i < 2 && is_persistent; i++)
        MPI_Request_free(&requests[i]);
    words_end(&out);
    words_end(&in);
}

static void *swap_in_thread(void *key) {
    for (int round = 0; round < 3; round++)
        swap_fresh(round % 2 ? POOLED : ON_DEVICE, ON_DEVICE, LONG, *(int *)key);
    return NULL;
}

static void threads(void) {
    int keys[] = {10, 20, 30};
    pthread_t each[COUNT_OF(keys)];
    for (int i = 0; i < COUNT_OF(keys); i++)
        CHECK_EQUAL(pthread_create(&each[i], NULL, swap_in_thread, &keys[i]), 0);
    for (int i = 0; i < COUNT_OF(keys); i++)
        pthread_join(each[i], NULL);
}

static void reset_device(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    CUDA(reset_primary(gpu.device));
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(void) {
    check_start_threads(MPI_THREAD_MULTIPLE);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    other = !world_rank;
    /* First, since pooled memory makes the whole context synchronous. */
    for (int i = 0; i < 4; i++)
        blocking_copy_just_before(i / 2 ? POOLED : ON_DEVICE, i % 2);
    every_pair_of_kinds();
    long_data_is_staged_in_segments();
    addresses_are_used_again();
    many_parts_of_one_allocation(ON_DEVICE);
    many_parts_of_one_allocation(POOLED);
    very_many_allocations();
    for (int i = 0; i < 4; i++) {
        scattered_data_moves_in_bulk(i / 2, i % 2);
        partitions(i / 2 ? SHORT : LONG / 2, i % 2);
    }
    absolute_addresses();
    truncation_and_replacement(SHORT);
    truncation_and_replacement(LONG);
    for (int i = 2; i < 8; i++)
        packing(i & 2 ? ON_DEVICE : ON_HOST, i & 4 ? ON_DEVICE : ON_HOST, i & 1);
    threads();
    check_case("after a reset");
    reset_device();
    CUDA(retain_primary(&gpu.context, gpu.device));
    swap_fresh(ON_DEVICE, ON_DEVICE, LONG, 0);
    swap_fresh(POOLED, ON_DEVICE, LONG, 0);
    reset_device(); /* as many programs end */
    return check_finish();
}
