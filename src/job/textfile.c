#include "job/textfile.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

enum { MAX_FILE_SIZE = 64 << 20 };

/* The length of the blank at text, if any. */
static size_t blank_length(const char *text) {
    static const char *const blanks[] = {" ",        "\t",           "\f",          "\x1a",
                                         "\xc2\xa0", "\xef\xbb\xbf", "\xe2\x80\x8b"};
    for (size_t i = 0; i < COUNT_OF(blanks); i++)
        if (strncmp(text, blanks[i], strlen(blanks[i])) == 0)
            return strlen(blanks[i]);
    return 0;
}

void textfile_tidy(char *line, const char *joiners) {
    char *end = line;
    bool after_blank = false;
    for (const char *next = line; *next && *next != '#';) {
        size_t blank = blank_length(next);
        next += blank;
        if (!blank && after_blank && end > line && !strchr(joiners, end[-1]) &&
            !strchr(joiners, *next))
            *end++ = ' ';
        if (!blank)
            *end++ = *next++;
        after_blank = blank;
    }
    *end = '\0';
}

/* The length of the quotation mark at text, if any. Word processors curl them. */
static size_t quote_length(const char *text, char *kind) {
    static const char *const quotes[] = {"\"", "\xe2\x80\x9c", "\xe2\x80\x9d", "'"};
    for (size_t i = 0; i < COUNT_OF(quotes); i++)
        if (strncmp(text, quotes[i], strlen(quotes[i])) == 0) {
            *kind = *text == '\'' ? '\'' : '"';
            return strlen(quotes[i]);
        }
    return 0;
}

enum error textfile_next_word(char **line, char **word) {
    char *next = *line, open = '\0';
    while (blank_length(next))
        next += blank_length(next);
    char *end = *word = *next && *next != '#' ? next : NULL;
    if (!end)
        return ERROR_NONE;
    while (*next && (open || !blank_length(next))) {
        char kind;
        size_t quote = quote_length(next, &kind);
        if (quote && (!open || kind == open)) {
            open = open ? '\0' : kind;
            next += quote;
        } else {
            *end++ = *next++;
        }
    }
    *line = next + blank_length(next);
    *end = '\0';
    return open ? error_set(ERROR_ARG, NULL, "a quotation mark is not closed") : ERROR_NONE;
}

enum error textfile_parse(const char *text, const char *path, textfile_reader *reader,
                          void *owner) {
    for (int number = 1; *text; number++) {
        size_t length = strcspn(text, "\r\n");
        char *line = memory_format("%.*s", (int)length, text);
        enum error error = reader(owner, line);
        free(line);
        if (error)
            return error_set(ERROR_ARG, error_fix(), "line %d of %s: %s", number, path,
                             error_cause());
        text += length;
        text += *text == '\r';
        text += *text == '\n';
    }
    return ERROR_NONE;
}

/* Windows' tools save UTF-16. Returns the size of the result; what is not valid ends it early. */
static size_t convert_utf16(char **text, size_t size) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1)
        return size;
    size_t room = 2 * size;
    char *result = memory_zeroed(room + 1, 1);
    char *input = *text, *output = result;
    iconv(converter, &input, &size, &output, &room);
    iconv_close(converter);
    free(*text);
    *text = result;
    return (size_t)(output - result) + size;
}

enum error textfile_load(const char *path, const char *kind, char **text) {
    FILE *file = fopen(path, "re");
    size_t size = 0;
    *text = NULL;
    for (size_t room = 4096; file && !feof(file) && !ferror(file) && size < MAX_FILE_SIZE;
         room *= 2) {
        *text = memory_resize(*text, room + 1, 1);
        size += fread(*text + size, 1, room - size, file);
        (*text)[size] = '\0';
    }
    enum error error = ERROR_NONE;
    if (!*text || ferror(file)) {
        error = errno == ENOENT || errno == ENOTDIR ? ERROR_NO_SUCH_FILE : ERROR_ARG;
        error_set(error, NULL, "the %s %s cannot be read: %s", kind, path, strerror(errno));
    } else {
        bool is_whole = size < MAX_FILE_SIZE;
        if (is_whole && size >= 2 &&
            (memcmp(*text, "\xff\xfe", 2) == 0 || memcmp(*text, "\xfe\xff", 2) == 0))
            size = convert_utf16(text, size);
        if (!is_whole)
            error = error_set(ERROR_ARG, "check that it is the right file",
                              "the %s %s has %d MiB or more", kind, path, MAX_FILE_SIZE >> 20);
        else if (strlen(*text) != size)
            error = error_set(ERROR_ARG, "save it as plain text, in UTF-8", "%s is not a text file",
                              path);
    }
    if (file)
        fclose(file);
    if (error) {
        free(*text);
        *text = NULL;
    }
    return error;
}

enum error textfile_read(const char *path, const char *kind, textfile_reader *reader, void *owner) {
    char *text;
    enum error error = textfile_load(path, kind, &text);
    if (text)
        error = textfile_parse(text, path, reader, owner);
    free(text);
    return error;
}
