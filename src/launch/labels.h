/* labels.h - what users may ask of the ranks' output: a label on each line, and files by rank. In a
 * pattern, %r is the rank, %h its host, %s "stdout" or "stderr", and %t the time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "launch/message.h"

/* Whether lines get labels at all. */
bool labels_are_wanted(void);

/* Returns the bytes with a label before each line, but for a first that continues another, and
 * changes size to match. The result lasts until the next call. */
const char *labels_add(int rank, enum stream stream, bool continues, const char *bytes,
                       size_t *size);

/* Writes a rank's output to the files that the settings name, or fails the job. False when it
 * should not be shown as well. */
bool labels_file_output(const struct message *output);
