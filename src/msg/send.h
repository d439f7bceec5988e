/* send.h - the sender's side of the protocols. The calls that start a send are in msg.h. */
#pragma once

#include "msg/msg.h"
#include "msg/wire.h"

/* Turns the eager messages that are still waiting to leave into offers. */
void send_on_pause(struct peer *peer);

bool send_is_class_of(const struct request *request);

/* Handles ACCEPT, RECEIPT and WITHDRAWN. */
void send_on_answer(const union wire *wire);

/* Of a request of that class: whether such an answer from this distant peer is due, and its
 * envelope. */
bool send_expects(struct request *request, const struct peer *peer, const union wire *answer);
struct envelope send_envelope(struct request *request);
