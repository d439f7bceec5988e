#include "msg/vetting.h"

#include "msg/receive.h"
#include "msg/send.h"

static bool is_offer(const void *payload, int64_t length) {
    struct offer offer;
    if (!payload || length != sizeof offer)
        return false;
    memcpy(&offer, payload, sizeof offer);
    return offer.length >= 0;
}

/* A ticket may outlive its request. Such a packet is dropped. */
static bool fits_its_request(const struct peer *peer, const union wire *wire, int64_t length) {
    struct request *request = request_of_ticket(wire_ticket_of(wire));
    if (!request)
        return true;
    if (!request->serial)
        return false;
    if (send_is_class_of(request))
        return send_expects(request, peer, wire);
    const struct inflow *inflow = &((struct receive *)request->state)->inflow;
    return wire_kind_of(wire) == WIRE_DATA && inflow->peer == peer && wire->offset >= 0 &&
           length <= request->status.length - wire->offset;
}

bool vetting_passes(const struct peer *peer, const union wire *wire, const void *payload,
                    int64_t length) {
    switch (wire_kind_of(wire)) {
    case WIRE_OFFER:
        return is_offer(payload, length);
    case WIRE_DATA:
    case WIRE_ACCEPT:
    case WIRE_RECEIPT:
    case WIRE_WITHDRAWN:
        return fits_its_request(peer, wire, length);
    case WIRE_ONE_SIDED:
        return wire_one_sided;
    case WIRE_EAGER: /* it has no ticket */
    case WIRE_DEVICE_NOTICE:
        return false;
    default:
        return wire_kind_of(wire) < WIRE_ONE_SIDED;
    }
}
