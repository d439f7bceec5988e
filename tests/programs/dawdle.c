/* On two ranks: rank 0 starts a large send and leaves MPI for a moment, which tempts rank 1 to
 * read the data out of its memory. Rank 1 checks it and prints "intact". Both buffers have the same
 * address where addresses are not randomised, so a read from the wrong process would succeed. */
#include <unistd.h>

#include "message.h"

enum { SIZE = 4 << 20 };

int main(void) {
    check_start();
    for (int tag = 0; tag < 3; tag++) {
        meet_partner();
        struct transfer transfer =
            is_sender() ? start_send(SIZE, 1, tag) : start_receive(SIZE, 0, tag);
        if (is_sender())
            usleep(30000);
        finish(transfer);
    }
    if (is_receiver())
        puts("intact");
    return check_finish();
}
