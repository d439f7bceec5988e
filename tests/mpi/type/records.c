/* Arrays of structs keep their fields and their gaps through messages of every size, through
 * MPI_Pack and through external32.
 * Ranks: 1 2 */
#include <stddef.h>

#include "check.h"

enum { GAP = 0x5a };

struct record {
    int id;
    double position[3];
    long scratch; /* not in the datatype */
    char kind;
};

static MPI_Datatype describe(MPI_Aint base) {
    MPI_Datatype type;
    MPI_Aint places[] = {base + offsetof(struct record, id),
                         base + offsetof(struct record, position),
                         base + offsetof(struct record, kind)};
    MPI_Type_create_struct(3, (int[]){1, 3, 1}, places,
                           (MPI_Datatype[]){MPI_INT, MPI_DOUBLE, MPI_CHAR}, &type);
    MPI_Type_commit(&type);
    return type;
}

/* count records whose every byte is filler, except for the fields of the first filled. */
static struct record *make_records(int count, int filled, int filler) {
    struct record *records = check_allocate(count, sizeof *records);
    memset(records, filler, count * sizeof *records);
    for (int i = 0; i < filled; i++) {
        records[i].id = i;
        for (int axis = 0; axis < 3; axis++)
            records[i].position[axis] = i + axis / 4.0;
        records[i].kind = (char)(i % 100);
    }
    return records;
}

/* Each way takes count records from out to in, which has room for one more. */
static void by_message(const struct record *out, struct record *in, int count, MPI_Datatype type) {
    MPI_Aint address = 0;
    MPI_Get_address(in, &address);
    MPI_Datatype absolute = describe(address);
    MPI_Request request;
    MPI_Irecv(MPI_BOTTOM, count + 1, absolute, MPI_ANY_SOURCE, count, MPI_COMM_WORLD, &request);
    MPI_Type_free(&absolute);
    MPI_Send(out, count, type, (world_rank + 1) % world_size, count, MPI_COMM_WORLD);
    MPI_Status status;
    MPI_Wait(&request, &status);
    int elements = 0;
    MPI_Get_elements(&status, type, &elements);
    CHECK_EQUAL(elements, 5 * count);
}

static void by_packing(const struct record *out, struct record *in, int count, MPI_Datatype type) {
    int size = 0;
    MPI_Pack_size(count, type, MPI_COMM_WORLD, &size);
    char *packed = check_allocate(size + 1, 1);
    int end = 1;
    int position = 1;
    MPI_Pack(out, count, type, packed, size + 1, &end, MPI_COMM_WORLD);
    MPI_Unpack(packed, end, &position, in, count, type, MPI_COMM_WORLD);
    CHECK_EQUAL(position, end);
    free(packed);
}

static void by_external32(const struct record *out, struct record *in, int count,
                          MPI_Datatype type) {
    MPI_Aint size = 0;
    MPI_Pack_external_size("external32", count, type, &size);
    CHECK_EQUAL(size, 29 * count);
    unsigned char *packed = check_allocate(size, 1);
    MPI_Aint position = 0;
    MPI_Pack_external("external32", out, count, type, packed, size, &position);
    if (count > 1)
        CHECK(memcmp(packed + 29, "\0\0\0\1\x3f\xf0\0", 7) == 0);
    position = 0;
    MPI_Unpack_external("external32", packed, size, &position, in, count, type);
    free(packed);
}

int main(void) {
    check_start();
    MPI_Datatype type = describe(0);
    void (*const ways[])(const struct record *, struct record *, int,
                         MPI_Datatype) = {by_message, by_packing, by_external32};
    for (int count = 0; count < 500000; count = 4 * count + 1) {
        struct record *out = make_records(count, count, 0);
        struct record *expected = make_records(count + 1, count, GAP);
        for (int way = 0; way < COUNT_OF(ways); way++) {
            check_case("%d records, way %d", count, way);
            struct record *in = make_records(count + 1, 0, GAP);
            ways[way](out, in, count, type);
            CHECK(memcmp((char *)in, (char *)expected, (count + 1) * sizeof *in) == 0);
            free(in);
        }
        free(out);
        free(expected);
    }
    MPI_Type_free(&type);
    return check_finish();
}
