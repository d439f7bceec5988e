#include "msg/wire.h"

#include "msg/ferry.h"
#include "msg/flow.h"
#include "msg/receive.h"
#include "msg/send.h"
#include "msg/vetting.h"

packet_handler *wire_one_sided, *wire_name_question;

static NOINLINE void dispatch_control(struct peer *peer, const union wire *wire,
                                      const void *payload, int64_t length) {
    if (peer->route != ROUTE_SHM && !vetting_passes(peer, wire, payload, length))
        peer_sent_nonsense(peer);
    switch (wire_kind_of(wire)) {
    case WIRE_SYNCHRONOUS:
    case WIRE_OFFER:
        receive_on_ticketed(peer, wire, payload, length);
        break;
    case WIRE_DATA:
        receive_on_data(peer, wire, payload, length);
        break;
    case WIRE_WITHDRAW:
        receive_on_withdraw(peer, wire);
        break;
    case WIRE_PAUSE:
        flow_on_signal(peer, true);
        send_on_pause(peer);
        break;
    case WIRE_RESUME:
        flow_on_signal(peer, false);
        break;
    case WIRE_FAREWELL:
        peer->finalised = true;
        break;
    case WIRE_NAME_QUESTION:
        wire_name_question(peer, &wire->header, payload, length);
        break;
    case WIRE_DEVICE_NOTICE:
        ferry_on_notice(peer, payload);
        break;
    case WIRE_ONE_SIDED:
        wire_one_sided(peer, &wire->header, payload, length);
        break;
    default:
        send_on_answer(wire);
    }
}

void wire_dispatch(struct peer *peer, const struct packet_header *header, const void *payload,
                   int64_t length) {
    const union wire *wire = (const union wire *)header;
    if (likely(wire->label == WIRE_EAGER))
        receive_on_eager(peer, wire, payload, length);
    else
        dispatch_control(peer, wire, payload, length);
}
