#include "tool/tool.h"

#include "tool/listeners.h"
#include "tool/meters.h"

static int users;

void tool_start(void) {
    users++;
}

enum tool_error tool_stop(void) {
    if (users == 1) {
        listeners_free_all();
        meters_free_all();
    }
    users--;
    return TOOL_SUCCESS;
}

bool tool_is_active(void) {
    return users > 0;
}
