/* appfile.h - reads a file in which each line is the options and command of one program. */
#pragma once

#include "base/error.h"
#include "base/words.h"

/* Gives the words as a command line would, with ":" between the programs. A line that ends in a
 * backslash goes on in the next. The words last as long as the process. */
enum error appfile_read(const char *path, struct words *words);
