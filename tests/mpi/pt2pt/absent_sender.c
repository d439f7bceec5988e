/* A message is delivered while its sender computes outside MPI: a burst of small ones always, and
 * a large one where the receiver may read the sender's memory.
 * Ranks: 2 */
#include "absence.h"
#include "message.h"

enum { BURST = 5 };

static void deliver(int size, int count) {
    check_case("%d messages of %d bytes", count, size);
    struct transfer sends[BURST];
    if (is_receiver()) {
        for (int tag = 0; tag < count; tag++)
            receive_pattern(size, 0, tag);
        raise_flag("received");
    } else {
        for (int tag = 0; tag < count; tag++)
            sends[tag] = start_send(size, 1, tag);
        await_flag("received");
        for (int tag = 0; tag < count; tag++)
            finish(sends[tag]);
    }
    meet_partner();
}

int main(void) {
    check_start();
    meet_partner();
    deliver(8, 1);
    deliver(8, BURST);
    if (can_fetch()) {
        deliver(100000, 1);
        deliver(100000, BURST);
        deliver(8 << 20, 1);
    }
    return check_finish();
}
