/* library.h - loads a library that only some jobs need. */
#pragma once

#include "base/error.h"

/* Fills a structure of function pointers, which are in the order of the NULL-ended names. */
enum error library_load(const char *soname, const char *const *names, void *functions);
