/* kernels.h - the arithmetic of the predefined operations. */
#pragma once

#include "type/reduce.h"

/* The kernel for an operation on a named datatype, with this CPU's widest vectors. NULL when the
 * operation is not defined on it. */
reduction_kernel *kernel_find(enum op_number op, const struct datatype *named);
