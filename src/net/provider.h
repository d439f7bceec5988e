/* provider.h - chooses the provider of libfabric, and the adapter, that this rank is to use. */
#pragma once

#include "job/libfabric.h"

/* Call it within a visit. On success the caller frees info. */
enum error provider_choose(uint64_t wanted_capabilities, struct fi_info **info);

/* Whether its data goes through the kernel's sockets or memory, and not through an adapter. */
bool provider_is_software(const struct fi_info *info);

/* Whether it writes sends straight to a TCP socket. */
bool provider_is_stream(const struct fi_info *info);
