#include "net/traffic.h"

#include "net/contact.h"
#include "net/dial.h"
#include "net/lane.h"
#include "net/ofi.h"
#include "net/stream.h"

struct traffic traffic_sum(void) {
    struct traffic traffic = {.balance.bytes = stream_bytes_written - stream_bytes_read,
                              .total = stream_bytes_written + stream_bytes_read,
                              .is_unsettled = dial_is_pending() || contact_own_card()};
    for (const struct peer *peer = peer_known; peer; peer = peer->next_known) {
        traffic.balance.slots += peer->shm.out.count - peer->shm.in.count;
        traffic.total += (uint64_t)peer->shm.out.count + peer->shm.in.count;
        traffic.is_unsettled |= peer->backlog && peer->route != ROUTE_SHM;
        if (peer->lane) {
            traffic.balance.bytes += peer->lane->sent - peer->lane->taken;
            traffic.total += peer->lane->sent + peer->lane->taken;
        }
    }
    traffic.is_unsettled |= ofi_is_unsettled();
    return traffic;
}
