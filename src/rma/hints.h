/* hints.h - the info hints that a window keeps. Only those on its memory change what is done:
 * accumulates are always ordered and atomic, since nothing would be gained otherwise. */
#pragma once

#include "rma/window.h"

/* Once the window is made, the hints on its memory no longer change. */
enum error hints_set(struct window *window, struct info *hints);
enum error hints_get(struct window *window, struct info **hints);
void hints_free(struct window *window);

/* Whether the parts of a shared window may have gaps between them. */
bool hints_allow_gaps(const struct window *window);

/* The power of two that allocated memory is to be aligned to, or 0. */
int64_t hints_alignment(const struct window *window);
