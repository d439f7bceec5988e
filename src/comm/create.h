/* create.h - communicators from other communicators and from groups, with comm.h's conventions.
 * On an intracommunicator only a split sends a message. */
#pragma once

#include "comm/comm.h"

enum error comm_dup(struct comm *comm, struct comm **copy);
enum error comm_dup_with_info(struct comm *comm, struct info *hints, struct comm **copy);
enum error comm_idup(struct comm *comm, struct comm **copy, struct request **request);
enum error comm_idup_with_info(struct comm *comm, struct info *hints, struct comm **copy,
                               struct request **request);

enum error comm_create(struct comm *comm, struct group *group, struct comm **result);
enum error comm_create_group(struct comm *comm, struct group *group, int tag, struct comm **result);

/* tag_limit is the ABI's MPI_MAX_STRINGTAG_LEN. A NULL handler stands for MPI_ERRORS_ARE_FATAL. */
enum error comm_create_from_group(struct group *group, const char *tag, struct info *hints,
                                  struct errhandler *handler, struct comm **result, int tag_limit);

/* For both constructors from groups: checks what they share, and replaces a NULL handler. */
enum error comm_check_from_group(struct group *group, const char *tag, int tag_limit,
                                 struct errhandler **handler);

/* color may be UNDEFINED; other negative colors are refused here. */
enum error comm_split(struct comm *comm, int color, int key, struct comm **result);

enum split_type {
    SPLIT_UNDEFINED,
    SPLIT_SHARED,
    SPLIT_HW_UNGUIDED,
    SPLIT_HW_GUIDED,
    SPLIT_RESOURCE_GUIDED,
    SPLIT_CLUSTER,
    /* Plus an enum resource. As a guided split, but the processes of a host that are not confined
     * to one such resource stay together. */
    SPLIT_NEAR
};

enum error comm_split_type(struct comm *comm, enum split_type type, int key, struct info *hints,
                           struct comm **result);
