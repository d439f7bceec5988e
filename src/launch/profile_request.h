/* profile_request.h - mpiexec's part in --profile. The ranks do the rest. */
#pragma once

#include "base/error.h"

/* Sets MUSTER_PROFILE. page is NULL for the summary alone. A page that could not be written is an
 * error now, and not when the job has run. */
enum error profile_request(const char *page);
