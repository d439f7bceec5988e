/* entry.h - what every generated entry point needs. A chapter of the table includes the rest. */
#pragma once

#include "api/arguments.h"
#include "api/raise.h"
#include "api/status.h"
#include "tool/watch.h"
#include "type/device.h"
