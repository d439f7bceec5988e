/* stock.h - short-lived blocks of any size, kept for reuse. Unlike malloc's, they do not go back to
 * the kernel between bursts, to be faulted in again. The caller holds the library lock. */
#pragma once

#include <stddef.h>

void *stock_take(size_t size);

/* size is the one that the block was taken with. */
void stock_give(void *block, size_t size);
