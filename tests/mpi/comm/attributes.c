/* Attributes on communicators and datatypes: callbacks, their order, failure and re-entry.
 * Ranks: 1 3 */
#include <limits.h>

#include "members.h"

/* Values are letters. The callbacks note each: in capitals for a copy. */
static char letters[] = "abcdefgh";
static char events[64];
static int failure = MPI_SUCCESS; /* what the callbacks return for the letter b */

static int note(const void *value, int copying) {
    char letter = *(const char *)value;
    events[strlen(events)] = (char)(copying ? letter - 'a' + 'A' : letter);
    return letter == 'b' ? failure : MPI_SUCCESS;
}

static void expect_events(const char *expected) {
    CHECK_TEXT(events, expected);
    memset(events, 0, sizeof events);
}

/* The copy is four letters on, and c is not copied. */
static int copy_letter(MPI_Comm comm, int keyval, void *state, void *value, void *copy, int *keep) {
    void *stored = NULL;
    MPI_Comm_get_attr(comm, keyval, &stored, keep);
    CHECK(stored == value && state == events);
    *(void **)copy = (char *)value + 4;
    *keep = *(char *)value != 'c';
    return note(value, 1);
}

static int delete_letter(MPI_Comm comm, int keyval, void *value, void *state) {
    (void)keyval;
    CHECK(state == events);
    MPI_Barrier(comm);
    return note(value, 0);
}

static int letter_of(MPI_Comm comm, int keyval) {
    char *value = NULL;
    int found = -1;
    MPI_Comm_get_attr(comm, keyval, &value, &found);
    return found ? *value : 0;
}

static MPI_Comm lettered(int keyvals[3]) {
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    for (int i = 0; i < 3; i++)
        MPI_Comm_set_attr(comm, keyvals[i], &letters[i]);
    return comm;
}

static void copying_and_deleting(int keyvals[3]) {
    MPI_Comm comm = lettered(keyvals);
    MPI_Comm child;
    MPI_Comm_dup(comm, &child);
    expect_events("ABC");
    CHECK_EQUAL(letter_of(child, keyvals[1]), 'f');
    CHECK_EQUAL(letter_of(child, keyvals[2]), 0);
    MPI_Comm_free(&child);
    expect_events("fe");
    MPI_Comm_split(comm, 0, 0, &child);
    CHECK_EQUAL(letter_of(child, keyvals[0]), 0);
    MPI_Comm_free(&child);
    MPI_Comm_set_attr(comm, keyvals[0], &letters[3]);
    MPI_Comm_delete_attr(comm, keyvals[1]);
    CHECK_EQUAL(letter_of(comm, keyvals[1]), 0);
    MPI_Comm_free(&comm);
    expect_events("abdc");
}

static void failing_callbacks(int keyvals[3]) {
    MPI_Comm comm = lettered(keyvals);
    MPI_Comm child = MPI_COMM_WORLD;
    int own_class;
    MPI_Add_error_class(&own_class);
    MPI_Add_error_code(own_class, &failure);
    CHECK_EQUAL(MPI_Comm_dup(comm, &child), failure);
    CHECK(child == MPI_COMM_NULL);
    expect_events("ABe");
    failure = MPI_ERR_IO;
    CHECK_ERROR(MPI_Comm_set_attr(comm, keyvals[1], &letters[3]), MPI_ERR_IO);
    CHECK_ERROR(MPI_Comm_delete_attr(comm, keyvals[1]), MPI_ERR_IO);
    CHECK_ERROR(MPI_Comm_free(&comm), MPI_ERR_IO);
    CHECK_EQUAL(letter_of(comm, keyvals[1]), 'b');
    failure = MPI_SUCCESS;
    CHECK_EQUAL(MPI_Comm_free(&comm), MPI_SUCCESS);
    expect_events("bbcbba");
}

/* Deletes its own attribute and those on both sides of it, and frees its keyval. */
static int delete_everything(MPI_Comm comm, int keyval, void *value, void *state) {
    const int *others = state;
    MPI_Comm_delete_attr(comm, keyval);
    MPI_Comm_delete_attr(comm, others[0]);
    MPI_Comm_delete_attr(comm, others[2]);
    MPI_Comm_free_keyval(&keyval);
    return note(value, 0);
}

static void callbacks_that_change_the_list(int keyvals[3]) {
    int middle;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, delete_everything, &middle, keyvals);
    MPI_Comm comm = lettered((int[]){keyvals[0], middle, keyvals[2]});
    MPI_Comm child;
    MPI_Comm_dup(comm, &child);
    CHECK_EQUAL(letter_of(child, middle), 'b');
    MPI_Comm_delete_attr(comm, middle);
    MPI_Comm_free(&comm);
    MPI_Comm_free(&child);
    expect_events("ACacbeb");
}

static int delete_from_type(MPI_Datatype type, int keyval, void *value, void *state) {
    (void)keyval, (void)state;
    int size = 0;
    MPI_Type_size(type, &size);
    CHECK_EQUAL(size, sizeof(int));
    return note(value, 0);
}

static void datatypes(int comm_keyval) {
    int keyval;
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, delete_from_type, &keyval, NULL);
    MPI_Type_set_attr(MPI_INT, keyval, &letters[0]);
    MPI_Datatype copy;
    MPI_Datatype user;
    MPI_Type_dup(MPI_INT, &copy);
    MPI_Type_contiguous(2, copy, &user);
    void *value = NULL;
    int found = -1;
    MPI_Type_get_attr(user, keyval, &value, &found);
    CHECK_EQUAL(found, 0);
    MPI_Type_get_attr(copy, keyval, &value, &found);
    CHECK(found && value == letters);
    MPI_Type_free(&copy);
    expect_events("a");
    MPI_Type_free(&user);
    MPI_Type_delete_attr(MPI_INT, keyval);
    expect_events("a");
    CHECK_ERROR(MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, NULL), MPI_ERR_KEYVAL);
    CHECK_ERROR(MPI_Type_get_attr(MPI_INT, comm_keyval, &value, &found), MPI_ERR_KEYVAL);
    CHECK_ERROR(MPI_Comm_free_keyval(&keyval), MPI_ERR_KEYVAL);
    MPI_Type_free_keyval(&keyval);
    CHECK_EQUAL(keyval, MPI_KEYVAL_INVALID);
}

static int predefined_value(int keyval) {
    int *value = NULL;
    int found = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, keyval, &value, &found);
    CHECK(found);
    return *value;
}

static void predefined(void) {
    CHECK_EQUAL(predefined_value(MPI_TAG_UB), INT_MAX);
    CHECK_EQUAL(predefined_value(MPI_IO), MPI_ANY_SOURCE);
    CHECK_EQUAL(predefined_value(MPI_HOST), MPI_PROC_NULL);
    CHECK_EQUAL(predefined_value(MPI_APPNUM), 0);
    MPI_Comm host;
    int neighbours = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &neighbours);
    MPI_Comm_free(&host);
    CHECK_EQUAL(predefined_value(MPI_WTIME_IS_GLOBAL), neighbours == world_size);
    CHECK(predefined_value(MPI_UNIVERSE_SIZE) >= world_size);
    CHECK(predefined_value(MPI_LASTUSEDCODE) >= MPI_ERR_LASTCODE);
    CHECK_ERROR(MPI_Comm_set_attr(MPI_COMM_WORLD, MPI_TAG_UB, NULL), MPI_ERR_KEYVAL);
    CHECK_ERROR(MPI_Comm_delete_attr(MPI_COMM_WORLD, MPI_TAG_UB), MPI_ERR_KEYVAL);
    CHECK_ERROR(MPI_Comm_set_attr(MPI_COMM_WORLD, MPI_KEYVAL_INVALID, NULL), MPI_ERR_KEYVAL);
}

static void first_version_calls(void) {
    int keyval;
    MPI_Keyval_create(MPI_NULL_COPY_FN, delete_letter, &keyval, events);
    MPI_Attr_put(MPI_COMM_WORLD, keyval, &letters[7]);
    char *value = NULL;
    int found = 0;
    MPI_Attr_get(MPI_COMM_WORLD, keyval, &value, &found);
    CHECK(found && *value == 'h');
    MPI_Attr_delete(MPI_COMM_WORLD, keyval);
    MPI_Keyval_free(&keyval);
    expect_events("h");
}

int main(void) {
    check_start();
    return_errors();
    int keyvals[3];
    for (int i = 0; i < 3; i++)
        MPI_Comm_create_keyval(copy_letter, delete_letter, &keyvals[i], events);
    predefined();
    copying_and_deleting(keyvals);
    failing_callbacks(keyvals);
    callbacks_that_change_the_list(keyvals);
    datatypes(keyvals[0]);
    first_version_calls();

    /* Finalising deletes those of MPI_COMM_SELF first, newest first, while MPI still works. */
    MPI_Comm_set_attr(MPI_COMM_SELF, keyvals[1], &letters[0]);
    MPI_Comm_set_attr(MPI_COMM_SELF, keyvals[0], &letters[1]);
    MPI_Comm_set_attr(MPI_COMM_WORLD, keyvals[2], &letters[2]);
    for (int i = 0; i < 3; i++)
        MPI_Comm_free_keyval(&keyvals[i]);
    int status = check_finish();
    expect_events("bac");
    return status;
}
