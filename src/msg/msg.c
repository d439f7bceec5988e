#include "msg/msg.h"

#include "boot/boot.h"
#include "msg/flow.h"
#include "msg/helper.h"
#include "msg/wait.h"
#include "net/lookout.h"
#include "net/net.h"

void msg_prepare(void) {
    request_prepare();
    pool_take_zeroed(&message_pool);
}

enum error msg_start(void) {
    group_set_self(boot_job.rank);
    flow_start();
    wait_start();
    enum error error = net_start();
    return error ? error : helper_start();
}

static bool is_flushed(void *unused) {
    (void)unused;
    return !net_has_backlog() && lookout_is_posted();
}

void msg_flush(void) {
    lookout_prepare_for_end();
    wait_until(is_flushed, NULL);
    net_expect_hangups();
}

void msg_stop(void) {
    helper_stop();
    wait_poll_network(); /* for receives whose requests were freed */
    flow_stop();
    wait_stop();
    net_stop();
}
