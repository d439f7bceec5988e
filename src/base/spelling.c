#include "base/spelling.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

static int distance(const char *word, const char *name, int length) {
    int row[SPELLING_SIZE] = {0};
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (; *word; word++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            int changed = diagonal + (*word != name[j - 1]);
            diagonal = row[j];
            row[j] = (int)min64(changed, min64(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

bool spelling_try(struct spelling *spelling, const char *names) {
    bool is_nearer = false;
    for (; *names && !spelling_is_right(spelling); names += *names == ' ') {
        int length = (int)min64((int64_t)strcspn(names, " "), SPELLING_SIZE - 1);
        int score = distance(spelling->word, names, length);
        if (!*spelling->nearest || score < spelling->distance) {
            snprintf(spelling->nearest, SPELLING_SIZE, "%.*s", length, names);
            spelling->distance = score;
            is_nearer = true;
        }
        names += length;
    }
    return is_nearer;
}
