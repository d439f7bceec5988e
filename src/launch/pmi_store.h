/* pmi_store.h - the job's keys and values, as each agent's PMI server holds them. What a host's
 * ranks have put goes up the tree at a fence, and comes back down together with all the rest. */
#pragma once

#include <stdbool.h>

#include "launch/message.h"

enum pmi_scope { PMI_OF_JOB, PMI_OF_HOST };

void pmi_store_put(enum pmi_scope scope, const char *key, const char *value);
const char *pmi_store_get(enum pmi_scope scope, const char *key);

/* All of this host's ranks are in a fence. released is called once those of every host are. */
void pmi_store_fence(void (*released)(void));

/* Take MESSAGE_FENCE, at the root, and MESSAGE_RELEASE. */
void pmi_store_hear_fence(const struct message *news);
void pmi_store_release(const struct message *order);
