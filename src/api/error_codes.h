/* error_codes.h - the error codes that users see. The code of one of the library's errors is its
 * class, since programs compare the two. Codes that users add lie above MPI_ERR_LASTCODE. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

int error_code_of(enum error error);

/* Records that a callback returned this code, and gives an error that error_code_of turns back
 * into the same code. Success stays success. It needs no lock. */
enum error error_from_callback(int code, const char *callback);

/* Keeps the recorded cause, for this thread's later questions about the text of this code. */
void error_code_remember(int code, const char *function);

/* "MPI_ERR_RANK", say; NULL for any code but a predefined class. */
const char *error_code_name(int code);

enum error error_code_class(int code, int *class);

/* text has room for MPI_MAX_ERROR_STRING characters. */
enum error error_code_text(int code, char *text, int *length);

/* The user's own classes and codes. A NULL text removes the present one. */
int error_code_add_class(void);
enum error error_code_add(int class, int *code);
enum error error_code_set_text(int code, const char *text);
enum error error_code_remove(int code, bool is_class);
