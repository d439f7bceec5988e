/* textfile.h - reads the small files that users write by hand. Line ends of any system, byte-order
 * marks, UTF-16, and the invisible blanks of editors and web pages make no difference. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* It may change the line, which lasts until it returns. */
typedef enum error textfile_reader(void *owner, char *line);

/* Gives the content, for the caller to free. kind names the file in an error, as "hostfile" does.
 * ERROR_NO_SUCH_FILE: there is none. */
enum error textfile_load(const char *path, const char *kind, char **text);

/* Hands over each line of a text, or of a file, until one fails. The error then names that line. */
enum error textfile_parse(const char *text, const char *path, textfile_reader *reader, void *owner);
enum error textfile_read(const char *path, const char *kind, textfile_reader *reader, void *owner);

/* Drops the comment, and leaves single spaces between words but none beside the joiners: with "=",
 * "slots = 4" becomes one word. */
void textfile_tidy(char *line, const char *joiners);

/* Cuts the next word off a line, in which quotes protect blanks and "#". NULL at the end. */
enum error textfile_next_word(char **line, char **word);
