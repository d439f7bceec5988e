/* What a rank sends just before it finalises arrives, however late its peer asks for it.
 * Ranks: 2 4 */
#include <unistd.h>

#include "message.h"

enum { COUNT = 200, SIZE = 9000 };

int main(void) {
    check_start();
    if (world_rank > 0) {
        for (int tag = 0; tag < COUNT; tag++)
            send_pattern(SIZE, 0, tag);
        return check_finish();
    }
    usleep(50000); /* only makes it likely that the others have finished */
    for (int sender = 1; sender < world_size; sender++)
        for (int tag = 0; tag < COUNT; tag++)
            receive_pattern(SIZE, sender, tag);
    return check_finish();
}
