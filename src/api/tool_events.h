/* tool_events.h - MPI_T's calls on events, with tools.h's conventions. No hint is acted on. */
#pragma once

#include "api/tools.h"

enum tool_error describe_source(int index, struct text_room name, struct text_room description,
                                MPI_T_source_order *order, MPI_Count *ticks_per_second,
                                MPI_Count *max_ticks, MPI_Info *info);
enum tool_error read_source_clock(int index, MPI_Count *time);

struct event_traits {
    int *verbosity;
    MPI_Datatype *types;
    MPI_Aint *displacements;
    int *value_count;
    MPI_T_enum *enumeration;
    MPI_Info *info;
    int *binding;
};

enum tool_error describe_event(int index, struct text_room name, struct text_room description,
                               struct event_traits traits);

enum tool_error open_listener(int index, MPI_T_event_registration *handle);
enum tool_error close_listener(MPI_T_event_registration handle, void *data,
                               MPI_T_event_free_cb_function *function);
enum tool_error set_event_callback(MPI_T_event_registration handle, MPI_T_cb_safety safety,
                                   void *data, MPI_T_event_cb_function *function);
enum tool_error set_dropped_handler(MPI_T_event_registration handle,
                                    MPI_T_event_dropped_cb_function *function);

/* Checks the handle, and gives an empty info object unless info is NULL. */
enum tool_error listener_hints(MPI_T_event_registration handle, MPI_Info *info);

/* These serve only the event whose callback this thread is in. */
enum tool_error read_event_value(MPI_T_event_instance event, int index, void *value);
enum tool_error copy_event(MPI_T_event_instance event, void *values);
enum tool_error read_event_time(MPI_T_event_instance event, MPI_Count *time);
enum tool_error read_event_source(MPI_T_event_instance event, int *source);
