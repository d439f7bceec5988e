/* Error strings give the cause, and programs can add and remove classes, codes and strings.
 * Ranks: 1 */
#include "check.h"

static const char *text_of(int code) {
    static char text[MPI_MAX_ERROR_STRING];
    int length = -1;
    CHECK_EQUAL(MPI_Error_string(code, text, &length), MPI_SUCCESS);
    CHECK_EQUAL(length, strlen(text));
    return text;
}

static int last_used_code(void) {
    int *value, found = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &value, &found);
    CHECK(found);
    return *value;
}

static int fail_with_state(MPI_Comm comm, int keyval, void *value, void *state) {
    (void)comm, (void)keyval, (void)value;
    return *(int *)state;
}

static void a_callbacks_code_comes_back(int code) {
    int keyval, answer = code;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, fail_with_state, &keyval, &answer);
    MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, NULL);
    CHECK_EQUAL(MPI_Comm_delete_attr(MPI_COMM_WORLD, keyval), code);
    answer = MPI_SUCCESS;
    CHECK_EQUAL(MPI_Comm_delete_attr(MPI_COMM_WORLD, keyval), MPI_SUCCESS);
    MPI_Comm_free_keyval(&keyval);
}

static void own_codes(void) {
    int error_class, code;
    CHECK_EQUAL(last_used_code(), MPI_ERR_LASTCODE);
    MPI_Add_error_class(&error_class);
    CHECK(error_class > MPI_ERR_LASTCODE);
    CHECK_EQUAL(last_used_code(), error_class);
    MPI_Add_error_code(error_class, &code);
    CHECK_ERROR(code, error_class);
    CHECK_TEXT(text_of(code), "");
    MPI_Add_error_string(code, "first");
    MPI_Add_error_string(code, "100% out of %s");
    CHECK_TEXT(text_of(code), "100% out of %s");
    a_callbacks_code_comes_back(code);

    CHECK_ERROR(MPI_Add_error_code(code, &(int){0}), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Add_error_string(MPI_ERR_RANK, "mine"), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Remove_error_class(error_class), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Remove_error_code(code), MPI_ERR_ARG);
    CHECK_EQUAL(MPI_Remove_error_string(code), MPI_SUCCESS);
    CHECK_ERROR(MPI_Remove_error_class(code), MPI_ERR_ARG);
    CHECK_EQUAL(MPI_Remove_error_code(code), MPI_SUCCESS);
    CHECK_ERROR(MPI_Error_class(code, &(int){0}), MPI_ERR_ARG);
    CHECK_EQUAL(MPI_Remove_error_class(error_class), MPI_SUCCESS);
    CHECK_EQUAL(last_used_code(), MPI_ERR_LASTCODE);
}

int main(void) {
    CHECK_TEXT(text_of(MPI_ERR_TAG), "MPI_ERR_TAG: invalid tag");
    check_start();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK_TEXT(text_of(MPI_Send(NULL, 0, MPI_INT, 4, 0, MPI_COMM_WORLD)),
               "MPI_ERR_RANK: invalid rank in MPI_Send: dest is 4, but the ranks of the "
               "communicator are 0 to 0");
    CHECK_TEXT(text_of(MPI_T_ERR_INVALID_INDEX), "MPI_T_ERR_INVALID_INDEX");
    CHECK_ERROR(MPI_Error_class(-5, &(int){0}), MPI_ERR_ARG);
    a_callbacks_code_comes_back(MPI_ERR_QUOTA);
    own_codes();
    return check_finish();
}
