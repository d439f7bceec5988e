#include "launch/appfile.h"

#include <string.h>

#include "base/memory.h"
#include "job/limits.h"
#include "job/textfile.h"

struct reading {
    struct words *words;
    bool owes_colon;
};

static enum error read_line(void *owner, char *line) {
    struct reading *reading = owner;
    char *word;
    bool continues = false;
    enum error error;
    while (!(error = textfile_next_word(&line, &word)) && word) {
        if (reading->words->count >= MOST_FILE_WORDS)
            return error_set(ERROR_ARG, "check that it is the right file",
                             "there are more than %d words", MOST_FILE_WORDS);
        continues = strcmp(word, "\\") == 0;
        if (strcmp(word, ":") == 0) {
            reading->owes_colon = true;
        } else if (!continues) {
            if (reading->owes_colon && reading->words->count)
                words_add(reading->words, ":");
            words_add(reading->words, memory_copy_text(word));
            reading->owes_colon = false;
        }
    }
    reading->owes_colon |= !continues;
    return error;
}

enum error appfile_read(const char *path, struct words *words) {
    enum error error =
        textfile_read(path, "file of programs", read_line, &(struct reading){words, false});
    return error || words->count ? error : error_set(ERROR_ARG, NULL, "%s names no program", path);
}
