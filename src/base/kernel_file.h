/* kernel_file.h - reads the short files of /proc and /sys, with one read and no allocation. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Stores what fits of the file as a string. False, with an empty text, when nothing can be read.
 * path may point into text. */
bool kernel_file_read(const char *path, char *text, size_t size);
