/* tool.h - the tool interface, MPI_T, which lives apart from MPI's own initialisation.
 * catalog.h names what there is; controls.h, meters.h and listeners.h reach it. Their calls need
 * the interface to be active, and the caller holds the library lock. */
#pragma once

#include <stdbool.h>

/* TOOL_X stands for MPI_T_ERR_X. */
enum tool_error {
    TOOL_SUCCESS,
    TOOL_NOT_INITIALIZED,
    TOOL_INVALID,
    TOOL_INVALID_INDEX,
    TOOL_INVALID_NAME,
    TOOL_INVALID_HANDLE,
    TOOL_INVALID_SESSION,
    TOOL_CVAR_SET_NOT_NOW,
    TOOL_CVAR_SET_NEVER,
    TOOL_PVAR_NO_STARTSTOP,
    TOOL_PVAR_NO_WRITE,
};

/* Calls nest. The last tool_stop frees every handle. */
void tool_start(void);
enum tool_error tool_stop(void);
bool tool_is_active(void);
