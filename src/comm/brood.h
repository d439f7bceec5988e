/* brood.h - a job that this process has spawned, under an mpiexec of its own (see job/tether.h).
 *
 * That mpiexec is no child of this process, so the program's own wait calls never see it. A thread
 * that needs no lock sleeps on the tether, and so hears of a failure while the program computes. */
#pragma once

#include "job/tether.h"
#include "net/contact.h"

struct brood {
    int tether;
    int size;
    const struct known_job *job;
    char command[128]; /* for messages */
};

/* Starts mpiexec with these arguments, of which it fills in the first. Sets brood->tether. */
enum error brood_start(struct brood *brood, char **arguments, const char *port);

/* For a brood whose tether turned readable before it connected: waits for its end, and says why. */
enum error brood_explain(const struct brood *brood);

/* Takes over a copy of a brood that has connected. While its job has bonds, its failure ends this
 * job. Later on it is only reported. */
void brood_watch(const struct brood *brood);

/* For the process's exit: waits until every brood has ended. If one failed and the program's own
 * status is 0, the process exits with that of the brood. */
void brood_outlive_all(void);
