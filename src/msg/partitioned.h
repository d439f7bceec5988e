/* partitioned.h - persistent sends and receives whose buffers are handed over part by part.
 * The two sides pair up in the order in which they were made, and may cut the data differently.
 * count is per partition. Other arguments have been checked as for msg.h. */
#pragma once

#include "msg/msg.h"

enum error partitioned_send_init(const void *address, int partitions, int64_t count,
                                 struct datatype *type, struct envelope to,
                                 struct request **request);
enum error partitioned_recv_init(void *address, int partitions, int64_t count,
                                 struct datatype *type, struct envelope from,
                                 struct request **request);

/* MPI_Pready_range, which includes last, and MPI_Pready_list. Short runs of partitions wait for
 * their neighbours until the next poll. */
enum error partitioned_ready(struct request *request, int first, int last);
enum error partitioned_ready_list(struct request *request, int count, const int *partitions);

/* request may be NULL. */
enum error partitioned_arrived(struct request *request, int partition, bool *arrived);
