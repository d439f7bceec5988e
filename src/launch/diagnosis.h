/* diagnosis.h - the root's part in explaining a job: it proves deadlocks, gathers views of all
 * ranks, and keeps the details that follow the message about a failure. */
#pragma once

#include "launch/message.h"

/* Call it just before MESSAGE_START. */
void diagnosis_begin(void);

/* The job is ending: nothing more is proven. */
void diagnosis_end(void);

/* Takes any news that the root has no other use for. */
void diagnosis_hear(const struct message *news);

/* Calls back within seconds, with lines that last during the call. There are none before the ranks
 * have started. */
void diagnosis_view(void (*seen)(const char *lines, void *argument), void *argument);

/* Keeps a view as the details of a failure with this exit status, and then calls back. */
void diagnosis_explain(int status, void (*done)(void));

/* The lines to follow the message about a failure with this exit status. */
const char *diagnosis_details(int status);
