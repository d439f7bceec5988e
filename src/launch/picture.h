/* picture.h - shows where a host's ranks are. */
#pragma once

#include <stdio.h>

#include "launch/mapping.h"

/* A row for each NUMA node, with a letter for each hardware thread and a box for each rank. */
void picture_draw(FILE *output, const char *host, const struct machine *machine,
                  const struct mapping *mapping);
void picture_explain(FILE *output);

/* A line for each rank. */
void picture_list(FILE *output, const char *host, const struct machine *machine,
                  const struct mapping *mapping);
