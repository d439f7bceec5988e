/* send.h - the sender's side of the protocols. The calls that start a send are in msg.h. */
#pragma once

#include "msg/wire.h"

/* Handles ACCEPT, RECEIPT and WITHDRAWN. */
void send_on_answer(const union wire *wire);
