/* sessions.h - the handles of sessions. */
#pragma once

#include "api/messages.h"
#include "comm/session.h"

HANDLE_FUNCTIONS(session, HANDLE_SESSION, MPI_Session, MPI_SESSION_NULL, ERROR_SESSION)
