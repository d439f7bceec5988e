/* helper.h - a thread that makes progress while the program is away from the library.
 *
 * It never spins. While the program polls, it naps and looks again later, and senders pay nothing
 * for it. Once the program has stayed away for a whole nap, it sleeps on the rank's doorbell and
 * handles what comes. The caller holds the library lock. */
#pragma once

#include "job/segment.h"

/* Starts the thread if PROGRESS_THREAD asks for it. It then advances everything. */
enum error helper_start(void);
void helper_stop(void);

/* Between these two the thread at least takes in packets and calls serve, which returns whether it
 * got anything done. All holders pass the same function. False: no thread could be started. */
bool helper_hold(bool (*serve)(void));
void helper_release(void);

/* Ends the nap of a local rank's thread: for a peer that has waited a while for an answer. */
void helper_summon(struct seat *seat);
