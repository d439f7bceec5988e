/* Long collectives on the world, whose ranks have different kinds of memory, and reductions. */
#include "words.h"

enum { BLOCK = 30000 };

/* In turn: all ranks on a device, only the first, all but the first. */
static enum memory_kind own_kind(int mixture) {
    return mixture == 0 || (mixture == 1) == (world_rank == 0) ? ON_DEVICE : ON_HOST;
}

static void expect_block(const struct words *words, long block, int key, long first) {
    for (long i = 0; i < BLOCK; i++)
        words->model[block * BLOCK + i] = word_of(key, first + i);
}

static void movements(int mixture) {
    check_case("mixture %d", mixture);
    MPI_Comm world = MPI_COMM_WORLD;
    struct words out = words_make(own_kind(mixture), (long)world_size * BLOCK, world_rank);
    struct words in = words_make(own_kind(mixture), (long)world_size * BLOCK, UNTOUCHED_WORD);
    long long direct = bytes_counted(true);
    MPI_Scatter(out.memory, BLOCK, MPI_INT, in.memory, BLOCK, MPI_INT, 0, world);
    expect_block(&in, 0, 0, (long)world_rank * BLOCK);
    words_check(&in);
    MPI_Allgather(out.memory, BLOCK, MPI_INT, in.memory, BLOCK, MPI_INT, world);
    for (int rank = 0; rank < world_size; rank++)
        expect_block(&in, rank, rank, 0);
    words_check(&in);
    MPI_Alltoall(out.memory, BLOCK, MPI_INT, in.memory, BLOCK, MPI_INT, world);
    for (int rank = 0; rank < world_size; rank++)
        expect_block(&in, rank, rank, (long)world_rank * BLOCK);
    words_end(&in);
    MPI_Bcast(out.memory, (int)out.count, MPI_INT, 0, world);
    words_expect(&out, 0);
    words_end(&out);
    if (mixture == 0 && world_rank == 1 && expects_ipc())
        CHECK_EQUAL(bytes_counted(true) - direct, sizeof(int) * BLOCK * (3 * world_size - 1));
}

/* It would fault on device memory. */
static void keep_larger(void *in, void *inout, int *count, MPI_Datatype *type) {
    CHECK(*type == MPI_DOUBLE);
    for (int i = 0; i < *count; i++)
        if (((double *)in)[i] > ((double *)inout)[i])
            ((double *)inout)[i] = ((double *)in)[i];
}

/* Sums of these round differently in every order. */
static void same_bits(enum memory_kind in_kind, enum memory_kind out_kind, int count, MPI_Op op) {
    check_case("%d values from kind %d to kind %d", count, in_kind, out_kind);
    size_t size = count * sizeof(double);
    double *values = check_allocate(size, 1), *expected = check_allocate(size, 1);
    for (int i = 0; i < count; i++)
        values[i] = 1.0 / (1 + word_of(world_rank, i) % 977);
    double *in = gpu_allocate(in_kind, size), *out = gpu_allocate(out_kind, size);
    gpu_upload(in, values, size);
    long operations = gpu_double_count("double_operations");
    MPI_Allreduce(values, expected, count, MPI_DOUBLE, op, MPI_COMM_WORLD);
    MPI_Allreduce(in, out, count, MPI_DOUBLE, op, MPI_COMM_WORLD);
    MPI_Reduce_local(values, expected, count, MPI_DOUBLE, op);
    MPI_Reduce_local(in, out, count, MPI_DOUBLE, op);
    CHECK(gpu_double_count("double_operations") - operations < 100);
    gpu_download(values, out, size);
    CHECK(memcmp(values, expected, size) == 0);
    gpu_free(in_kind, in);
    gpu_free(out_kind, out);
    free(values);
    free(expected);
}

/* In place, on bytes that are small numbers of either sign in every one of these types. */
static void on_the_device(MPI_Datatype type, MPI_Op op, long words_in_all) {
    int width = 0;
    MPI_Type_size(type, &width);
    struct words words = words_make(ON_DEVICE, words_in_all, world_rank);
    for (long i = 0; i < words.count; i++)
        words.model[i] = 0x3f000000 | (words.model[i] * 77U & 0x80ffffff);
    words_load(&words);
    int count = (int)(words.count * sizeof(int) / width);
    long long staged = bytes_counted(false), direct = bytes_counted(true);
    MPI_Allreduce(MPI_IN_PLACE, words.model, count, type, op, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, words.memory, count, type, op, MPI_COMM_WORLD);
    if (expects_ipc() && !getenv("CHECK_NO_KERNELS") && world_rank < 2)
        CHECK(bytes_counted(true) > direct && (bytes_counted(false) == staged || world_size > 2));
    words_end(&words);
}

static void every_kernel(void) {
    MPI_Datatype types[] = {MPI_FLOAT, MPI_DOUBLE, MPI_INT, MPI_LONG, MPI_UNSIGNED, MPI_UINT64_T};
    MPI_Op ops[] = {MPI_SUM, MPI_PROD, MPI_MAX, MPI_MIN};
    for (int i = 0; i < COUNT_OF(types) * COUNT_OF(ops); i++) {
        check_case("type %d, operation %d", i / COUNT_OF(ops), i % COUNT_OF(ops));
        on_the_device(types[i / COUNT_OF(ops)], ops[i % COUNT_OF(ops)], 17002L * world_size);
    }
    check_case("complex numbers, in two rounds if there are two ranks");
    on_the_device(MPI_C_COMPLEX, MPI_SUM, world_size == 2 ? (8 << 20) + 2 : 100000);
}

/* A rank with a derived datatype on the host has packed its data by the time that another declines
 * the board, and must still have it. */
static void beside_scattered_data(void) {
    enum { COUNT = 100000 };
    check_case("beside scattered data");
    long stride = world_rank ? 2 : 1;
    struct words words = words_make(world_rank ? ON_HOST : ON_DEVICE, stride * COUNT, 0);
    MPI_Datatype type = world_rank ? every_other_word(COUNT) : MPI_INT;
    MPI_Allreduce(MPI_IN_PLACE, words.memory, world_rank ? 1 : COUNT, type, MPI_SUM,
                  MPI_COMM_WORLD);
    for (long i = 0; i < COUNT; i++)
        words.model[i * stride] = word_of(0, i) + (world_size - 1) * word_of(0, 2 * i);
    if (world_rank)
        MPI_Type_free(&type);
    words_end(&words);
}

int main(void) {
    check_start();
    MPI_Op own;
    MPI_Op_create(keep_larger, 1, &own);
    for (int mixture = 0; mixture < 3; mixture++) {
        movements(mixture);
        for (int count = 1; count <= 200000; count *= 447) {
            same_bits(own_kind(mixture), own_kind(mixture), count, MPI_SUM);
            same_bits(own_kind(mixture), own_kind((mixture + 1) % 3), count, MPI_SUM);
            same_bits(own_kind(mixture), MANAGED, count, own);
        }
    }
    MPI_Op_free(&own);
    every_kernel();
    beside_scattered_data();
    return check_finish();
}
