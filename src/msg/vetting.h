/* vetting.h - checks the packets that come over a network, where a faulty link or another version
 * of the library may have spoilt them. Those from this host's memory are taken on trust. */
#pragma once

#include "msg/wire.h"

/* Whether a packet other than a plain EAGER one can be handled without harm. The arguments are a
 * packet_handler's. */
bool vetting_passes(const struct peer *peer, const union wire *wire, const void *payload,
                    int64_t length);
