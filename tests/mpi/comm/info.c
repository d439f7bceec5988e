/* Info objects, before, during and after MPI, and the one that describes the process.
 * Ranks: 1 3 */
#include <unistd.h>

#include "members.h"

static void expect_value(MPI_Info info, const char *key, const char *expected) {
    char value[MPI_MAX_INFO_VAL + 1] = "missing";
    int found = -1;
    MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
    CHECK_TEXT(value, expected);
    CHECK_EQUAL(found, strcmp(expected, "missing") != 0);
}

/* Each key is one letter. */
static void expect_keys(MPI_Info info, const char *expected) {
    int count = -1;
    MPI_Info_get_nkeys(info, &count);
    CHECK_EQUAL(count, strlen(expected));
    for (int i = 0; i < count; i++) {
        char key[MPI_MAX_INFO_KEY];
        MPI_Info_get_nthkey(info, i, key);
        CHECK_TEXT(key, ((char[]){expected[i], '\0'}));
    }
}

static void short_buffers(MPI_Info info) {
    char value[8] = "-------";
    int size = 0;
    int found = 0;
    MPI_Info_get_string(info, "c", &size, NULL, &found);
    CHECK(found && size == 6);
    size = 3;
    MPI_Info_get_string(info, "c", &size, value, &found);
    CHECK(size == 6 && memcmp(value, "th\0----", 8) == 0);
    MPI_Info_get(info, "c", 3, value, &found);
    CHECK(memcmp(value, "thr\0---", 8) == 0);
    MPI_Info_get_valuelen(info, "c", &size, &found);
    CHECK_EQUAL(size, 5);
    MPI_Info_get_valuelen(info, "z", &size, &found);
    MPI_Info_get_string(info, "z", &size, value, &found);
    CHECK(!found && size == 5);
}

static void keys_and_values(void) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "c", "one");
    MPI_Info_set(info, "a", "");
    MPI_Info_set(info, "A", "two");
    MPI_Info_set(info, "c", "three");
    short_buffers(info);
    MPI_Info copy;
    MPI_Info_dup(info, &copy);
    MPI_Info_delete(info, "c");
    expect_keys(info, "aA");
    expect_value(info, "c", "missing");
    MPI_Info_free(&info);
    CHECK(info == MPI_INFO_NULL);
    expect_keys(copy, "caA");
    expect_value(copy, "a", "");
    MPI_Info_free(&copy);
}

static void environment(void) {
    MPI_Info info;
    MPI_Info_create_env(3, (char *[]){"./solver", "-x", "a b", NULL}, &info);
    expect_value(info, "command", "./solver");
    expect_value(info, "argv", "-x a b");
    int length = 0, found = 1;
    MPI_Info_get_string(info, "maxprocs", &length, NULL, &found);
    CHECK(!found); /* as before MPI_Init */
    MPI_Info_free(&info);
    char text[MPI_MAX_INFO_VAL];
    CHECK(getcwd(text, sizeof text));
    expect_value(MPI_INFO_ENV, "wdir", text);
}

static void mistakes(void) {
    return_errors();
    MPI_Info info;
    MPI_Info_create(&info);
    char text[MPI_MAX_INFO_VAL + 2] = "";
    memset(text, 'x', MPI_MAX_INFO_VAL + 1);
    CHECK_ERROR(MPI_Info_set(info, "key", text), MPI_ERR_INFO_VALUE);
    CHECK_EQUAL(MPI_Info_set(info, "key", text + 1), MPI_SUCCESS);
    expect_value(info, "key", text + 1);
    text[MPI_MAX_INFO_KEY] = '\0';
    CHECK_ERROR(MPI_Info_set(info, text, "value"), MPI_ERR_INFO_KEY);
    CHECK_EQUAL(MPI_Info_set(info, text + 1, "value"), MPI_SUCCESS);
    CHECK_ERROR(MPI_Info_set(info, "", "value"), MPI_ERR_INFO_KEY);
    CHECK_ERROR(MPI_Info_delete(info, "other"), MPI_ERR_INFO_NOKEY);
    CHECK_ERROR(MPI_Info_get_nthkey(info, 2, text), MPI_ERR_ARG);
    MPI_Info_free(&info);
    info = MPI_INFO_ENV;
    CHECK_ERROR(MPI_Info_free(&info), MPI_ERR_INFO);
}

int main(int argument_count, char **arguments) {
    (void)argument_count;
    keys_and_values();
    environment();
    check_start();
    keys_and_values();
    environment();
    char size[16];
    snprintf(size, sizeof size, "%d", world_size);
    expect_value(MPI_INFO_ENV, "maxprocs", size);
    expect_value(MPI_INFO_ENV, "command", arguments[0]);
    mistakes();
    int status = check_finish();
    keys_and_values();
    return status;
}
