#include "api/tools.h"

#include <pthread.h>

#include "api/environment.h"
#include "tool/controls.h"

int tool_leave(enum tool_error error) {
    static const int codes[] = {[TOOL_SUCCESS] = MPI_SUCCESS,
                                [TOOL_NOT_INITIALIZED] = MPI_T_ERR_NOT_INITIALIZED,
                                [TOOL_INVALID] = MPI_T_ERR_INVALID,
                                [TOOL_INVALID_INDEX] = MPI_T_ERR_INVALID_INDEX,
                                [TOOL_INVALID_NAME] = MPI_T_ERR_INVALID_NAME,
                                [TOOL_INVALID_HANDLE] = MPI_T_ERR_INVALID_HANDLE,
                                [TOOL_INVALID_SESSION] = MPI_T_ERR_INVALID_SESSION,
                                [TOOL_CVAR_SET_NOT_NOW] = MPI_T_ERR_CVAR_SET_NOT_NOW,
                                [TOOL_CVAR_SET_NEVER] = MPI_T_ERR_CVAR_SET_NEVER,
                                [TOOL_PVAR_NO_STARTSTOP] = MPI_T_ERR_PVAR_NO_STARTSTOP,
                                [TOOL_PVAR_NO_WRITE] = MPI_T_ERR_PVAR_NO_WRITE};
    lock_leave();
    return codes[error];
}

int start_tools(int required, int *provided) {
    /* Several threads may come at once, before the library lock is on. */
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    if (!provided || check_thread_level("required", required))
        return MPI_T_ERR_INVALID;
    pthread_mutex_lock(&turn);
    lock_enter();
    if (required == MPI_THREAD_MULTIPLE)
        lock_enable();
    tool_start();
    lock_leave();
    pthread_mutex_unlock(&turn);
    *provided = required;
    return MPI_SUCCESS;
}

enum tool_error give_number(int *result, int number) {
    GIVE_OPTIONAL(result, number);
    return result ? TOOL_SUCCESS : TOOL_INVALID;
}

MPI_T_enum tool_enumeration(enum item_kind kind, int index) {
    int number = catalog_enumeration_of(kind, index);
    return number == NO_ENUMERATION
               ? MPI_T_ENUM_NULL
               : HANDLE_AS(MPI_T_enum, tool_handle(TOOL_ENUMERATION, (uint32_t)number));
}

enum tool_error describe_control(int index, struct text_room name, struct text_room description,
                                 int *verbosity, MPI_Datatype *type, MPI_T_enum *enumeration,
                                 int *binding, int *scope) {
    if (catalog_describe(ITEM_CVAR, index, name, description))
        return TOOL_INVALID_INDEX;
    enum setting_kind kind = setting_definitions[index].kind;
    GIVE_OPTIONAL(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    GIVE_OPTIONAL(type, kind == SETTING_IS_TEXT     ? MPI_CHAR
                        : kind == SETTING_IS_CHOICE ? MPI_INT
                                                    : MPI_UNSIGNED_LONG_LONG);
    GIVE_OPTIONAL(enumeration, tool_enumeration(ITEM_CVAR, index));
    GIVE_OPTIONAL(binding, MPI_T_BIND_NO_OBJECT);
    GIVE_OPTIONAL(scope, control_is_writable(index) ? MPI_T_SCOPE_LOCAL : MPI_T_SCOPE_READONLY);
    return TOOL_SUCCESS;
}

/* A control variable's handle has no state, so it is only the index. */
enum tool_error open_control(int index, MPI_T_cvar_handle *handle, int *count) {
    if (catalog_check(ITEM_CVAR, index))
        return TOOL_INVALID_INDEX;
    GIVE_OPTIONAL(handle, HANDLE_AS(MPI_T_cvar_handle, tool_handle(TOOL_CONTROL, (uint32_t)index)));
    GIVE_OPTIONAL(count,
                  setting_definitions[index].kind == SETTING_IS_TEXT ? CONTROL_TEXT_SIZE : 1);
    return handle ? TOOL_SUCCESS : TOOL_INVALID;
}

static bool is_control(MPI_T_cvar_handle handle) {
    return !catalog_check(ITEM_CVAR, tool_number(TOOL_CONTROL, handle));
}

enum tool_error close_control(MPI_T_cvar_handle *handle) {
    if (!handle || !is_control(*handle))
        return TOOL_INVALID_HANDLE;
    *handle = MPI_T_CVAR_HANDLE_NULL;
    return TOOL_SUCCESS;
}

enum tool_error read_control(MPI_T_cvar_handle handle, void *value) {
    return is_control(handle) ? control_read(tool_number(TOOL_CONTROL, handle), value)
                              : TOOL_INVALID_HANDLE;
}

enum tool_error write_control(MPI_T_cvar_handle handle, const void *value) {
    return is_control(handle) ? control_write(tool_number(TOOL_CONTROL, handle), value)
                              : TOOL_INVALID_HANDLE;
}

static int class_of(int index) {
    static const int classes[] = {[COUNTER_IS_TOTAL] = MPI_T_PVAR_CLASS_COUNTER,
                                  [COUNTER_IS_AMOUNT] = MPI_T_PVAR_CLASS_AGGREGATE,
                                  [COUNTER_IS_LEVEL] = MPI_T_PVAR_CLASS_LEVEL};
    return classes[catalog_counter_kind(index)];
}

enum tool_error find_counter(const char *name, int class, int *index) {
    int found = 0;
    enum tool_error error = catalog_find(ITEM_PVAR, name, &found);
    if (error)
        return error;
    return class_of(found) == class ? give_number(index, found) : TOOL_INVALID_NAME;
}

enum tool_error describe_counter(int index, struct text_room name, struct text_room description,
                                 struct meter_traits traits) {
    if (catalog_describe(ITEM_PVAR, index, name, description))
        return TOOL_INVALID_INDEX;
    bool level = catalog_counter_kind(index) == COUNTER_IS_LEVEL;
    GIVE_OPTIONAL(traits.verbosity, MPI_T_VERBOSITY_TUNER_BASIC);
    GIVE_OPTIONAL(traits.class, class_of(index));
    GIVE_OPTIONAL(traits.type, MPI_UNSIGNED_LONG_LONG);
    GIVE_OPTIONAL(traits.enumeration, MPI_T_ENUM_NULL);
    GIVE_OPTIONAL(traits.binding, MPI_T_BIND_NO_OBJECT);
    GIVE_OPTIONAL(traits.read_only, level);
    GIVE_OPTIONAL(traits.continuous, level);
    GIVE_OPTIONAL(traits.atomic, !level);
    return TOOL_SUCCESS;
}

static struct meter_session *find_meter_session(MPI_T_pvar_session session) {
    return pool_find(&meter_session_pool, (uint32_t)tool_number(TOOL_SESSION, session));
}

enum tool_error open_meter_session(MPI_T_pvar_session *session) {
    if (!session)
        return TOOL_INVALID;
    uint32_t number = meter_session_create()->object.number;
    *session = HANDLE_AS(MPI_T_pvar_session, tool_handle(TOOL_SESSION, number));
    return TOOL_SUCCESS;
}

enum tool_error close_meter_session(MPI_T_pvar_session *session) {
    if (!session || !find_meter_session(*session))
        return TOOL_INVALID_SESSION;
    meter_session_free(find_meter_session(*session));
    *session = MPI_T_PVAR_SESSION_NULL;
    return TOOL_SUCCESS;
}

enum tool_error open_meter(MPI_T_pvar_session session, int index, MPI_T_pvar_handle *handle,
                           int *count) {
    if (!find_meter_session(session))
        return TOOL_INVALID_SESSION;
    if (catalog_check(ITEM_PVAR, index))
        return TOOL_INVALID_INDEX;
    if (!handle)
        return TOOL_INVALID;
    uint32_t number = meter_create(find_meter_session(session), index)->object.number;
    *handle = HANDLE_AS(MPI_T_pvar_handle, tool_handle(TOOL_METER, number));
    GIVE_OPTIONAL(count, 1);
    return TOOL_SUCCESS;
}

static enum tool_error take_meter(MPI_T_pvar_session session, MPI_T_pvar_handle handle,
                                  struct meter **meter) {
    if (!find_meter_session(session))
        return TOOL_INVALID_SESSION;
    *meter = pool_find(&meter_pool, (uint32_t)tool_number(TOOL_METER, handle));
    return *meter && (*meter)->session == find_meter_session(session) ? TOOL_SUCCESS
                                                                      : TOOL_INVALID_HANDLE;
}

enum tool_error close_meter(MPI_T_pvar_session session, MPI_T_pvar_handle *handle) {
    struct meter *meter = NULL;
    enum tool_error error = handle ? take_meter(session, *handle, &meter) : TOOL_INVALID_HANDLE;
    if (error)
        return error;
    meter_free(meter);
    *handle = MPI_T_PVAR_HANDLE_NULL;
    return TOOL_SUCCESS;
}

enum tool_error act_on_meter(MPI_T_pvar_session session, MPI_T_pvar_handle handle,
                             enum meter_action action) {
    if (handle == MPI_T_PVAR_ALL_HANDLES && find_meter_session(session)) {
        meter_apply_to_all(find_meter_session(session), action);
        return TOOL_SUCCESS;
    }
    struct meter *meter = NULL;
    enum tool_error error = take_meter(session, handle, &meter);
    return error ? error : meter_apply(meter, action);
}

enum tool_error read_meter(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *value,
                           bool reset) {
    struct meter *meter = NULL;
    enum tool_error error = value ? take_meter(session, handle, &meter) : TOOL_INVALID;
    if (error)
        return error;
    *(unsigned long long *)value = meter_read(meter);
    return reset ? meter_apply(meter, METER_RESET) : TOOL_SUCCESS;
}

enum tool_error write_meter(MPI_T_pvar_session session, MPI_T_pvar_handle handle,
                            const void *value) {
    struct meter *meter = NULL;
    enum tool_error error = value ? take_meter(session, handle, &meter) : TOOL_INVALID;
    return error ? error : meter_write(meter, *(const unsigned long long *)value);
}

enum tool_error describe_category(int index, struct text_room name, struct text_room description,
                                  int *cvars, int *pvars, int *categories) {
    if (catalog_describe(ITEM_CATEGORY, index, name, description))
        return TOOL_INVALID_INDEX;
    GIVE_OPTIONAL(cvars, catalog_members(index, ITEM_CVAR, 0, NULL));
    GIVE_OPTIONAL(pvars, catalog_members(index, ITEM_PVAR, 0, NULL));
    GIVE_OPTIONAL(categories, catalog_members(index, ITEM_CATEGORY, 0, NULL));
    return TOOL_SUCCESS;
}

enum tool_error count_members(int category, enum item_kind kind, int *count) {
    if (catalog_check(ITEM_CATEGORY, category))
        return TOOL_INVALID_INDEX;
    return give_number(count, catalog_members(category, kind, 0, NULL));
}

enum tool_error list_members(int category, enum item_kind kind, int capacity, int *indexes) {
    if (catalog_check(ITEM_CATEGORY, category))
        return TOOL_INVALID_INDEX;
    if (capacity < 0 || (capacity && !indexes))
        return TOOL_INVALID;
    catalog_members(category, kind, capacity, indexes);
    return TOOL_SUCCESS;
}
