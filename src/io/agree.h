/* agree.h - how the ranks that opened a file come to one answer. */
#pragma once

#include "io/file.h"
#include "io/system.h"

/* Collective. values is size bytes of int64_t; each becomes the largest, or the sum, over all. */
void agree_on_most(struct file *file, void *values, size_t size);
void agree_on_sum(struct file *file, void *values, size_t size);

/* An errno of this rank as a value for agree_on_most, and the error that the winner stands for. */
int64_t agree_fault(const struct file *file, int number);
enum error agree_explain(const struct file *file, const char *action, int64_t fault);

/* Collective. Fails on every rank if any passes an errno. */
enum error agree_on_outcome(struct file *file, const char *action, int number);

/* Collective. Fails on every rank unless all pass the same value for this parameter. */
enum error agree_on_same(struct file *file, const char *parameter, int64_t value);
