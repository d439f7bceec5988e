/* pmi_session.h - what libpmi and libpmi2 have in common: one client, or a job of one that keeps
 * its own keys. Results are the codes that both interfaces share. */
#pragma once

#include "boot/pmi_client.h"
#include "job/roster.h"

/* Its size is 0 outside a session, and its version 0 in a job of one. */
extern struct pmi_client pmi_session;

int pmi_session_open(int version);
int pmi_session_close(void);
_Noreturn void pmi_session_abort(int status, const char *reason);

/* Returns a number, or a text that must fit. */
int pmi_session_number(int number, int *result);
int pmi_session_text(const char *text, char *result, int room);

int pmi_session_put(const char *key, const char *value);
int pmi_session_fence(void);

/* *value is NULL when there is none, and otherwise lasts until the next call. */
int pmi_session_get(const char *job, const char *key, const char **value);
int pmi_session_attribute(const char *key, const char **value);

/* For a command of this version of the protocol. No field's value may be NULL. */
int pmi_session_call(int version, const char *command, const char *const *fields);

/* Counts the ranks on this host, and writes as many as there is room for. */
int pmi_session_neighbours(int *ranks, int room, int *count);
