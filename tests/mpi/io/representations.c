/* external32 and a registered representation decide the bytes, and scale the view.
 * Ranks: 2 */
#include "files.h"

static void external32(void) {
    MPI_File file = open_scratch(NULL);
    interleave(file, 1, MPI_LONG, "external32");
    MPI_Aint extent = 0;
    OK(MPI_File_get_type_extent(file, MPI_LONG, &extent));
    CHECK_EQUAL(extent, 4);
    MPI_Status status;
    OK(MPI_File_write_all(file, (long[]){world_rank + 1, -2}, 2, MPI_LONG, &status));
    CHECK_EQUAL(count_of(&status, MPI_LONG), 2);
    char bytes[32];
    CHECK_EQUAL(peek(bytes, sizeof bytes), 16);
    CHECK(memcmp(bytes, "\0\0\0\1\0\0\0\2\xff\xff\xff\xfe\xff\xff\xff\xfe", 16) == 0);

    /* The file ends within the one element. */
    MPI_Datatype three;
    MPI_Type_vector(3, 1, 2, MPI_LONG, &three);
    MPI_Type_commit(&three);
    long found[5] = {9, 9, 9, 9, 9};
    MPI_Request request;
    OK(MPI_File_iread_at_all(file, 0, found, 1, three, &request));
    OK(MPI_Wait(&request, &status));
    CHECK(memcmp(found, (long[]){world_rank + 1, 9, -2, 9, 9}, sizeof found) == 0);
    int elements = 0;
    MPI_Get_elements(&status, three, &elements);
    CHECK_EQUAL(elements, 2);
    MPI_Type_free(&three);
    OK(MPI_File_close(&file));
}

/* An int is stored as one digit. */
static int digit_extent(MPI_Datatype type, MPI_Aint *extent, void *state) {
    (void)state;
    *extent = 1;
    return type == MPI_INT ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int write_digits(void *memory, MPI_Datatype type, int count, void *stored,
                        MPI_Offset position, void *state) {
    CHECK(type == MPI_INT);
    for (int i = 0; i < count; i++) {
        int value = ((int *)memory)[position + i];
        if (value > 9)
            return MPI_ERR_ARG;
        ((char *)stored)[i] = ((const char *)state)[value];
    }
    return MPI_SUCCESS;
}

static int read_digits(void *memory, MPI_Datatype type, int count, void *stored,
                       MPI_Offset position, void *state) {
    CHECK(type == MPI_INT);
    for (int i = 0; i < count; i++)
        ((int *)memory)[position + i] = ((char *)stored)[i] - *(const char *)state;
    return MPI_SUCCESS;
}

static void registered(void) {
    OK(MPI_Register_datarep("digits", read_digits, write_digits, digit_extent, "0123456789"));
    CHECK_ERROR(MPI_Register_datarep("digits", read_digits, write_digits, digit_extent, NULL),
                MPI_ERR_DUP_DATAREP);
    MPI_File file = open_scratch(NULL);
    interleave(file, 2, MPI_INT, "digits");
    int data[4] = {world_rank, 2, 3, 4 + world_rank}, found[5] = {0};
    OK(MPI_File_write_all(file, data, 4, MPI_INT, MPI_STATUS_IGNORE));
    char text[MPI_MAX_DATAREP_STRING];
    text[peek(text, sizeof text)] = '\0';
    CHECK_TEXT(text, "02123435");
    MPI_Status status;
    OK(MPI_File_read_at(file, 0, found, 5, MPI_INT, &status));
    CHECK(count_of(&status, MPI_INT) == 4 && memcmp(found, data, sizeof data) == 0);
    CHECK_ERROR(MPI_File_write_all(file, &(int){9 + world_rank}, 1, MPI_INT, &status),
                world_rank ? MPI_ERR_CONVERSION : MPI_SUCCESS);
    MPI_Offset displacement = -1;
    MPI_Datatype etype, filetype;
    int size = 0;
    OK(MPI_File_get_view(file, &displacement, &etype, &filetype, text));
    MPI_Type_size(filetype, &size);
    CHECK(displacement == 0 && etype == MPI_INT && size == 2 * sizeof(int));
    CHECK_TEXT(text, "digits");
    MPI_Type_free(&filetype);
    OK(MPI_File_close(&file));
}

int main(void) {
    check_start();
    external32();
    registered();
    return check_finish();
}
