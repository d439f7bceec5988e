/* route.h - the order in which to try the addresses on another host's card. */
#pragma once

#include "job/card.h"

/* Fills order with positions on the card to, the most promising first, and returns how many.
 * Addresses on a network of our own come first, by the speed of the slower end. Those that we have
 * ourselves, like a container bridge's, come last: they most likely lead back here. */
int route_order(const struct card *from, const struct card *to, int order[CARD_ADDRESSES]);
