/* progress.h - while hosts are slow to start, keeps one line on the terminal that says which. It
 * writes nothing when standard error is no terminal, or when the start takes less than a second. */
#pragma once

/* At the root, once agent.job is filled in. */
void progress_begin(void);

void progress_host_is_ready(int host);

/* Wipes the line, before something else is written. It comes back unless progress has ended. */
void progress_wipe(void);
void progress_end(void);
