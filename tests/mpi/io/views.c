/* Random interleaved views, with holes, move the right bytes and no others, in every form.
 * Ranks: 1 4 */
#include "files.h"

enum { CASES = 40, MOST_BLOCKS = 200, ROOM = 1 << 20, UNTOUCHED = 0xee };

static unsigned seed; /* the same on every rank */

static int below(int limit) {
    return rand_r(&seed) % limit;
}

/* A tile of blocks that belong to a rank or to nobody, repeated. */
struct tiling {
    int blocks, extent, tiles, displacement;
    int starts[MOST_BLOCKS], lengths[MOST_BLOCKS], owners[MOST_BLOCKS];
};

static struct tiling make_tiling(void) {
    int regular = below(2), holes = below(2), longest = (int[]){1, 8, 24, 700}[below(4)];
    struct tiling tiling = {.blocks = regular ? world_size + holes : 1 + below(MOST_BLOCKS),
                            .displacement = below(3) * 1000};
    for (int i = 0; i < tiling.blocks; i++) {
        tiling.starts[i] = tiling.extent;
        tiling.lengths[i] = regular ? longest : below(longest + 1);
        tiling.owners[i] = regular ? i : below(world_size + holes);
        tiling.extent += tiling.lengths[i];
    }
    tiling.extent += !tiling.extent;
    tiling.tiles = 1 + below((holes ? 4000 : 40000) / tiling.extent + 1);
    return tiling;
}

/* Returns the bytes that this rank has. */
static int set_view(MPI_File file, const struct tiling *tiling) {
    int lengths[MOST_BLOCKS], size = 0;
    for (int i = 0; i < tiling->blocks; i++)
        size += lengths[i] = tiling->owners[i] == world_rank ? tiling->lengths[i] : 0;
    MPI_Datatype blocks, tile;
    MPI_Type_indexed(tiling->blocks, lengths, tiling->starts, MPI_BYTE, &blocks);
    MPI_Type_create_resized(blocks, 0, tiling->extent, &tile);
    MPI_Type_commit(&tile);
    OK(MPI_File_set_view(file, tiling->displacement, MPI_BYTE, tile, "native", MPI_INFO_NULL));
    MPI_Type_free(&blocks);
    MPI_Type_free(&tile);
    return size * tiling->tiles;
}

/* Fills in the whole file, and this rank's data with its offsets. */
static void model(const struct tiling *tiling, unsigned char *image, unsigned char *data,
                  int spacing, int *offsets) {
    for (int tile = 0, own = 0; tile < tiling->tiles; tile++) {
        for (int i = 0; i < tiling->blocks; i++) {
            int start = tiling->displacement + tile * tiling->extent + tiling->starts[i];
            for (int at = start; at < start + tiling->lengths[i]; at++) {
                if (tiling->owners[i] < world_size)
                    image[at] = (unsigned char)(at % 199 + tiling->owners[i]);
                if (tiling->owners[i] == world_rank) {
                    data[own * spacing] = image[at];
                    offsets[own++] = at;
                }
            }
        }
    }
}

static int write_in_some_form(MPI_File file, const void *data, int count, MPI_Datatype type) {
    MPI_Status status;
    MPI_Request request = MPI_REQUEST_NULL;
    int form = below(6);
    if (form == 0)
        OK(MPI_File_write(file, data, count, type, &status));
    else if (form == 1)
        OK(MPI_File_iwrite_at(file, 0, data, count, type, &request));
    else if (form == 2)
        OK(MPI_File_iwrite_all(file, data, count, type, &request));
    else if (form == 3)
        OK(MPI_File_write_all_begin(file, data, count, type) ||
           MPI_File_write_all_end(file, data, &status));
    else
        OK(MPI_File_write_at_all(file, 0, data, count, type, &status));
    if (request != MPI_REQUEST_NULL)
        OK(MPI_Wait(&request, &status));
    return count_of(&status, type);
}

static int read_in_some_form(MPI_File file, int first, void *data, int count, MPI_Datatype type) {
    MPI_Status status;
    MPI_Request request = MPI_REQUEST_NULL;
    OK(MPI_File_seek(file, first, MPI_SEEK_SET));
    int form = below(5);
    if (form == 0)
        OK(MPI_File_read_at(file, first, data, count, type, &status));
    else if (form == 1)
        OK(MPI_File_iread(file, data, count, type, &request));
    else if (form == 2)
        OK(MPI_File_iread_at_all(file, first, data, count, type, &request));
    else
        OK(MPI_File_read_all(file, data, count, type, &status));
    if (request != MPI_REQUEST_NULL)
        OK(MPI_Wait(&request, &status));
    return count_of(&status, type);
}

static void run_case(MPI_Datatype spaced) {
    static unsigned char image[ROOM], found[2 * ROOM], data[2 * ROOM];
    static int offsets[ROOM];
    struct tiling tiling = make_tiling();
    int spacing = 1 + below(2), size = tiling.displacement + tiling.tiles * tiling.extent;
    MPI_Datatype type = spacing == 2 ? spaced : MPI_BYTE;
    const char *choice = below(2) ? "enable" : "automatic";
    MPI_File file = open_scratch((const char *[]){"cb_buffer_size", below(3) ? "4096" : "1000000",
                                                  "cb_nodes", below(2) ? "2" : "5", "romio_cb_read",
                                                  choice, "romio_cb_write", choice, NULL});
    memset(image, UNTOUCHED, size);
    OK(MPI_File_write_all(file, image, world_rank ? 0 : size, MPI_BYTE, MPI_STATUS_IGNORE));
    int own = set_view(file, &tiling);
    model(&tiling, image, data, spacing, offsets);
    CHECK_EQUAL(write_in_some_form(file, data, own, type), own);
    CHECK_EQUAL(peek(found, ROOM), size);
    CHECK(memcmp(found, image, size) == 0);

    /* The file now ends somewhere within the data. */
    int end = size - below(size / 4 + 1), first = own * below(100) / 300, left = 0;
    OK(MPI_File_set_size(file, end));
    while (left < own && offsets[left] < end)
        left++;
    memset(found, UNTOUCHED, 2 * own);
    int got = read_in_some_form(file, first, found, own - first, type);
    CHECK_EQUAL(got, left > first ? left - first : 0);
    for (int i = 0; i < own * spacing; i++)
        CHECK_EQUAL(found[i],
                    i % spacing || i >= got * spacing ? UNTOUCHED : data[first * spacing + i]);
    MPI_Offset place = 0;
    OK(MPI_File_seek(file, 0, MPI_SEEK_END) || MPI_File_get_position(file, &place));
    CHECK(!own || place == left);
    OK(MPI_File_get_byte_offset(file, first, &place));
    CHECK(!own || place == offsets[first]);
    OK(MPI_File_close(&file));
}

/* A file that is only read may show the same bytes twice. */
static void overlapping_filetype(void) {
    MPI_File file = open_scratch(NULL), reader;
    OK(MPI_File_write_all(file, "abcdefgh", world_rank ? 0 : 8, MPI_CHAR, MPI_STATUS_IGNORE));
    OK(MPI_File_sync(file));
    OK(MPI_File_open(MPI_COMM_WORLD, scratch_name, MPI_MODE_RDONLY, MPI_INFO_NULL, &reader));
    MPI_Datatype overlapping;
    MPI_Type_indexed(2, (int[]){3, 1}, (int[]){0, 1}, MPI_CHAR, &overlapping);
    MPI_Type_commit(&overlapping);
    OK(MPI_File_set_view(reader, 1, MPI_CHAR, overlapping, "native", MPI_INFO_NULL));
    char found[9] = "";
    OK(MPI_File_read_all(reader, found, 8, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_TEXT(found, "bcdcefgf");
    MPI_Type_free(&overlapping);
    OK(MPI_File_close(&reader) || MPI_File_close(&file));
}

/* The standard forbids it, but programs built for Open MPI get away with it. */
static void backward_filetype(void) {
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(library, &(int){0});
    int forgiven = strstr(library, "Open MPI") != NULL, found[64];
    MPI_File file = open_scratch(NULL);
    MPI_Datatype backward;
    int places[] = {world_size + world_rank, world_rank};
    MPI_Type_create_indexed_block(2, 1, places, MPI_INT, &backward);
    MPI_Type_commit(&backward);
    CHECK_ERROR(MPI_File_set_view(file, 0, MPI_INT, backward, "native", MPI_INFO_NULL),
                forgiven ? MPI_SUCCESS : MPI_ERR_IO);
    if (forgiven) {
        OK(MPI_File_write_all(file, places, 2, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_EQUAL(peek(found, sizeof found), 2 * world_size * sizeof(int));
        for (int i = 0; i < 2 * world_size; i++)
            CHECK_EQUAL(found[i], i);
    }
    MPI_Type_free(&backward);
    OK(MPI_File_close(&file));
}

/* A round for each window in between would never end. */
static void far_apart(void) {
    MPI_File file = open_scratch((const char *[]){"cb_buffer_size", "4096", NULL});
    MPI_Datatype sparse;
    MPI_Type_create_resized(MPI_INT, 0, (MPI_Aint)1 << 38, &sparse);
    MPI_Type_commit(&sparse);
    OK(MPI_File_set_view(file, 4 * world_rank, MPI_INT, sparse, "native", MPI_INFO_NULL));
    int data[3] = {world_rank, 7, 8}, found[3];
    OK(MPI_File_write_at_all(file, 0, data, 3, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at_all(file, 0, found, 3, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(memcmp(found, data, sizeof data) == 0);
    MPI_Type_free(&sparse);
    OK(MPI_File_close(&file));
}

int main(void) {
    check_start();
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_BYTE, 0, 2, &spaced);
    MPI_Type_commit(&spaced);
    for (int number = 0; number < CASES; number++) {
        seed = 1000 * world_size + number;
        check_case("seed %u", seed);
        run_case(spaced);
    }
    check_case("special views");
    overlapping_filetype();
    backward_filetype();
    far_apart();
    MPI_Type_free(&spaced);
    return check_finish();
}
