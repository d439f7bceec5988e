/* Data goes from any layout into any other, at every size, and gaps stay as they were.
 * Ranks: 1 2 */
#include "message.h"

enum { GROUP = 6, GAP = -1 };

/* Where each of a group's integers lies, and how far it is to the next group. */
static const struct layout {
    const char *name;
    int places[GROUP], extent;
} layouts[] = {
    {"contiguous", {0, 1, 2, 3, 4, 5}, 6}, {"strided", {0, 2, 4, 6, 8, 10}, 12},
    {"blocks", {0, 1, 2, 5, 6, 7}, 10},    {"shuffled", {7, 0, 1, 9, 4, 3}, 11},
    {"shifted", {2, 3, 4, 5, 6, 7}, 8},
};

static MPI_Datatype type_of(const struct layout *layout) {
    MPI_Datatype group, type;
    MPI_Type_create_indexed_block(GROUP, 1, layout->places, MPI_INT, &group);
    MPI_Type_create_resized(group, 0, layout->extent * (MPI_Aint)sizeof(int), &type);
    MPI_Type_free(&group);
    MPI_Type_commit(&type);
    return type;
}

static int *image_of(const struct layout *layout, int groups, int filled) {
    int *image = check_allocate((size_t)groups * layout->extent, sizeof *image);
    memset(image, GAP, (size_t)groups * layout->extent * sizeof *image);
    for (int i = 0; i < filled; i++)
        image[i / GROUP * layout->extent + layout->places[i % GROUP]] = i;
    return image;
}

/* The message has length integers; one that ends inside a group is sent as plain ones. */
static void transfer(const struct layout *from, const struct layout *to, int length, int late) {
    check_case("%d integers from %s to %s%s", length, from->name, to->name, late ? ", late" : "");
    int groups = length / GROUP + 1, whole = length % GROUP == 0, count = 0;
    int *out = image_of(from, groups, length), *in = image_of(to, groups, 0);
    MPI_Datatype out_type = type_of(from), in_type = type_of(to), used;
    MPI_Request sending, receiving;
    MPI_Status status;
    MPI_Type_dup(in_type, &used);
    if (!late)
        MPI_Irecv(in, groups, used, partner(), 0, MPI_COMM_WORLD, &receiving);
    meet_partner();
    MPI_Isend(out, whole ? length / GROUP : length, whole ? out_type : MPI_INT, partner(), 0,
              MPI_COMM_WORLD, &sending);
    if (late) {
        MPI_Probe(partner(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv(in, groups, used, partner(), 0, MPI_COMM_WORLD, &receiving);
    }
    MPI_Type_free(&out_type); /* the transfers keep their types */
    MPI_Type_free(&used);
    MPI_Wait(&receiving, &status);
    MPI_Wait(&sending, MPI_STATUS_IGNORE);

    int *expected = image_of(to, groups, length);
    CHECK(memcmp(in, expected, (size_t)groups * to->extent * sizeof *in) == 0);
    MPI_Get_count(&status, in_type, &count);
    CHECK_EQUAL(count, whole ? length / GROUP : MPI_UNDEFINED);
    MPI_Get_elements(&status, in_type, &count);
    CHECK_EQUAL(count, length);
    MPI_Type_free(&in_type);
    free(out);
    free(in);
    free(expected);
}

static void test_absolute_addresses(void) {
    check_case("MPI_BOTTOM");
    static double far;
    int near = world_rank;
    far = world_rank + 0.5;
    MPI_Aint addresses[2];
    MPI_Get_address(&near, &addresses[0]);
    MPI_Get_address(&far, &addresses[1]);
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 1}, addresses, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE},
                           &type);
    MPI_Type_commit(&type);
    MPI_Sendrecv_replace(MPI_BOTTOM, 1, type, partner(), 1, partner(), 1, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    CHECK(*(volatile int *)&near == partner() && *(volatile double *)&far == partner() + 0.5);
    MPI_Type_free(&type);
}

int main(void) {
    check_start();
    meet_partner();
    static const int group_counts[] = {0, 1, 3, 90, 2600, 2800, 15000};
    const struct layout *end = layouts + COUNT_OF(layouts);
    for (int i = 0; i < COUNT_OF(group_counts); i++)
        for (const struct layout *to = layouts; to < end; to++)
            for (int late = 0; late < 2; late++) {
                for (const struct layout *from = layouts; from < end; from++)
                    transfer(from, to, group_counts[i] * GROUP, late);
                transfer(layouts, to, group_counts[i] * GROUP + 4, late);
            }
    transfer(&layouts[1], &layouts[3], 200000 * GROUP, 0);
    test_absolute_addresses();
    return check_finish();
}
