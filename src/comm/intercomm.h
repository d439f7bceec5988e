/* intercomm.h - making and merging intercommunicators, with comm.h's conventions. */
#pragma once

#include "comm/comm.h"

/* Both leaders are checked here. peer, remote_leader and tag matter only at the local leader, so
 * peer is NULL for any handle that is not valid. */
enum error intercomm_create(struct comm *local, int local_leader, struct comm *peer,
                            int remote_leader, int tag, struct comm **result);

/* Both leaders are checked here. remote and remote_leader matter only at the local leader, so
 * remote is NULL for any handle that is not valid. handler and tag_limit are as in
 * comm_create_from_group. */
enum error intercomm_create_from_groups(struct group *local, int local_leader, struct group *remote,
                                        int remote_leader, const char *tag, struct info *hints,
                                        struct errhandler *handler, struct comm **result,
                                        int tag_limit);

enum error intercomm_merge(struct comm *comm, bool high, struct comm **result);
