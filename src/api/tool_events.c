#include "api/tool_events.h"

#include <string.h>

#include "base/clock.h"
#include "tool/listeners.h"

enum { VALUES = 2, ONLY_SOURCE = 0 };

static const MPI_T_cb_safety safeties[SAFETY_COUNT] = {
    [SAFETY_NONE] = MPI_T_CB_REQUIRE_NONE,
    [SAFETY_RESTRICTED] = MPI_T_CB_REQUIRE_MPI_RESTRICTED,
    [SAFETY_THREADS] = MPI_T_CB_REQUIRE_THREAD_SAFE,
    [SAFETY_SIGNALS] = MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE};

static _Thread_local const struct occurrence *current;

static void give_no_hints(MPI_Info *result) {
    struct info *info = NULL;
    if (result && !info_create(&info))
        give_info(result, info);
}

enum tool_error describe_source(int index, struct text_room name, struct text_room description,
                                MPI_T_source_order *order, MPI_Count *ticks_per_second,
                                MPI_Count *max_ticks, MPI_Info *info) {
    if (catalog_describe(ITEM_SOURCE, index, name, description))
        return TOOL_INVALID_INDEX;
    GIVE_OPTIONAL(order, MPI_T_SOURCE_UNORDERED); /* each listener has its own queue */
    GIVE_OPTIONAL(ticks_per_second, SECONDS);
    GIVE_OPTIONAL(max_ticks, INT64_MAX);
    give_no_hints(info);
    return TOOL_SUCCESS;
}

enum tool_error read_source_clock(int index, MPI_Count *time) {
    GIVE_OPTIONAL(time, clock_now());
    return time ? catalog_check(ITEM_SOURCE, index) : TOOL_INVALID;
}

enum tool_error describe_event(int index, struct text_room name, struct text_room description,
                               struct event_traits traits) {
    if (catalog_describe(ITEM_EVENT, index, name, description))
        return TOOL_INVALID_INDEX;
    for (int i = 0; traits.value_count && i < *traits.value_count && i < VALUES; i++) {
        if (traits.types)
            traits.types[i] = MPI_COUNT;
        if (traits.displacements)
            traits.displacements[i] = i * (MPI_Aint)sizeof(MPI_Count);
    }
    GIVE_OPTIONAL(traits.value_count, VALUES);
    GIVE_OPTIONAL(traits.verbosity, MPI_T_VERBOSITY_TUNER_BASIC);
    GIVE_OPTIONAL(traits.enumeration, tool_enumeration(ITEM_EVENT, index));
    GIVE_OPTIONAL(traits.binding, MPI_T_BIND_NO_OBJECT);
    give_no_hints(traits.info);
    return TOOL_SUCCESS;
}

static MPI_T_event_registration handle_of_listener(const struct listener *listener) {
    return HANDLE_AS(MPI_T_event_registration, tool_handle(TOOL_LISTENER, listener->object.number));
}

static struct listener *find_listener(MPI_T_event_registration handle) {
    struct listener *listener =
        pool_find(&listener_pool, (uint32_t)tool_number(TOOL_LISTENER, handle));
    return listener && !listener->freed ? listener : NULL;
}

static void call_user(const struct listener *listener, struct callback callback, enum safety safety,
                      const struct occurrence *occurrence, int64_t dropped) {
    MPI_T_event_registration handle = handle_of_listener(listener);
    const struct occurrence *outer = current;
    current = occurrence;
    if (occurrence)
        ((MPI_T_event_cb_function *)callback.function)((MPI_T_event_instance)occurrence, handle,
                                                       safeties[safety], callback.data);
    else if (dropped)
        ((MPI_T_event_dropped_cb_function *)callback.function)(dropped, handle, ONLY_SOURCE,
                                                               safeties[safety], callback.data);
    else
        ((MPI_T_event_free_cb_function *)callback.function)(handle, safeties[safety],
                                                            callback.data);
    current = outer;
}

enum tool_error open_listener(int index, MPI_T_event_registration *handle) {
    if (catalog_check(ITEM_EVENT, index))
        return TOOL_INVALID_INDEX;
    GIVE_OPTIONAL(handle, handle_of_listener(listener_create(index, call_user)));
    return handle ? TOOL_SUCCESS : TOOL_INVALID;
}

enum tool_error close_listener(MPI_T_event_registration handle, void *data,
                               MPI_T_event_free_cb_function *function) {
    if (!find_listener(handle))
        return TOOL_INVALID_HANDLE;
    listener_free(find_listener(handle), (struct callback){(user_function)function, data});
    return TOOL_SUCCESS;
}

enum tool_error set_event_callback(MPI_T_event_registration handle, MPI_T_cb_safety safety,
                                   void *data, MPI_T_event_cb_function *function) {
    if (!find_listener(handle))
        return TOOL_INVALID_HANDLE;
    for (int i = 0; i < SAFETY_COUNT; i++) {
        if (safeties[i] == safety) {
            find_listener(handle)->callbacks[i] = (struct callback){(user_function)function, data};
            return TOOL_SUCCESS;
        }
    }
    return TOOL_INVALID;
}

enum tool_error set_dropped_handler(MPI_T_event_registration handle,
                                    MPI_T_event_dropped_cb_function *function) {
    if (!find_listener(handle))
        return TOOL_INVALID_HANDLE;
    find_listener(handle)->dropped_handler = (user_function)function;
    return TOOL_SUCCESS;
}

enum tool_error listener_hints(MPI_T_event_registration handle, MPI_Info *info) {
    if (!find_listener(handle))
        return TOOL_INVALID_HANDLE;
    give_no_hints(info);
    return TOOL_SUCCESS;
}

static enum tool_error check_event(MPI_T_event_instance event, const void *result) {
    if (!current || (const void *)event != current)
        return TOOL_INVALID_HANDLE;
    return result ? TOOL_SUCCESS : TOOL_INVALID;
}

enum tool_error read_event_value(MPI_T_event_instance event, int index, void *value) {
    enum tool_error error =
        index < 0 || index >= VALUES ? TOOL_INVALID_INDEX : check_event(event, value);
    if (!error)
        memcpy(value, &current->values[index], sizeof *current->values);
    return error;
}

enum tool_error copy_event(MPI_T_event_instance event, void *values) {
    enum tool_error error = check_event(event, values);
    if (!error)
        memcpy(values, current->values, sizeof current->values);
    return error;
}

enum tool_error read_event_time(MPI_T_event_instance event, MPI_Count *time) {
    enum tool_error error = check_event(event, time);
    if (!error)
        *time = current->time;
    return error;
}

enum tool_error read_event_source(MPI_T_event_instance event, int *source) {
    enum tool_error error = check_event(event, source);
    return error ? error : give_number(source, ONLY_SOURCE);
}
