/* tools.h - MPI_T's calls on variables and categories, with the user's own arguments. They have
 * their own error codes and no handlers, so their rows are expressions inside TOOL. */
#pragma once

#include "api/arguments.h"
#include "base/lock.h"
#include "tool/catalog.h"
#include "tool/meters.h"

/* Makes a call that returns enum tool_error, under the lock, and gives the ABI's code. */
#define TOOL(call) (lock_enter(), tool_leave(tool_is_active() ? (call) : TOOL_NOT_INITIALIZED))
int tool_leave(enum tool_error error);

#define ROOM(text, length) ((struct text_room){text, length})

/* For a result that the user may decline. */
#define GIVE_OPTIONAL(result, value) ((result) ? (void)(*(result) = (value)) : (void)0)

/* A handle is made of one of these and a number. */
enum tool_handle { TOOL_ENUMERATION = 1, TOOL_CONTROL, TOOL_SESSION, TOOL_METER, TOOL_LISTENER };

static inline uint64_t tool_handle(enum tool_handle kind, uint32_t number) {
    return ((uint64_t)kind << POOL_NUMBER_BITS) + number;
}

/* Negative for a handle of any other kind. */
static inline int tool_number(enum tool_handle kind, const void *handle) {
    uint64_t number = HANDLE_BITS(handle) - tool_handle(kind, 0);
    return number >> POOL_NUMBER_BITS ? -1 : (int)number;
}

MPI_T_enum tool_enumeration(enum item_kind kind, int index);

int start_tools(int required, int *provided);
enum tool_error give_number(int *result, int number);

enum tool_error describe_control(int index, struct text_room name, struct text_room description,
                                 int *verbosity, MPI_Datatype *type, MPI_T_enum *enumeration,
                                 int *binding, int *scope);
enum tool_error open_control(int index, MPI_T_cvar_handle *handle, int *count);
enum tool_error close_control(MPI_T_cvar_handle *handle);
enum tool_error read_control(MPI_T_cvar_handle handle, void *value);
enum tool_error write_control(MPI_T_cvar_handle handle, const void *value);

struct meter_traits {
    int *verbosity, *class;
    MPI_Datatype *type;
    MPI_T_enum *enumeration;
    int *binding, *read_only, *continuous, *atomic;
};

enum tool_error find_counter(const char *name, int class, int *index);
enum tool_error describe_counter(int index, struct text_room name, struct text_room description,
                                 struct meter_traits traits);
enum tool_error open_meter_session(MPI_T_pvar_session *session);
enum tool_error close_meter_session(MPI_T_pvar_session *session);
enum tool_error open_meter(MPI_T_pvar_session session, int index, MPI_T_pvar_handle *handle,
                           int *count);
enum tool_error close_meter(MPI_T_pvar_session session, MPI_T_pvar_handle *handle);
enum tool_error act_on_meter(MPI_T_pvar_session session, MPI_T_pvar_handle handle,
                             enum meter_action action);
enum tool_error read_meter(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *value,
                           bool reset);
enum tool_error write_meter(MPI_T_pvar_session session, MPI_T_pvar_handle handle,
                            const void *value);

enum tool_error describe_category(int index, struct text_room name, struct text_room description,
                                  int *cvars, int *pvars, int *categories);
enum tool_error count_members(int category, enum item_kind kind, int *count);
enum tool_error list_members(int category, enum item_kind kind, int capacity, int *indexes);
