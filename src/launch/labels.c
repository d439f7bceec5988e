#include "launch/labels.h"

#include <errno.h>
#include <event2/buffer.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <uthash.h>

#include "base/memory.h"
#include "base/settings.h"
#include "launch/agent.h"

static const char *const stream_names[STREAM_COUNT] = {"stdout", "stderr"};

/* A file that the job has begun. It is opened for each write, since there may be more such files
 * than a process can hold open. */
struct file {
    char *path;
    bool has_failed;
    UT_hash_handle hh;
};

static void add_time(struct evbuffer *output) {
    struct timespec now;
    char text[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(text, sizeof text, "%F %T", localtime(&now.tv_sec));
    evbuffer_add_printf(output, "%s.%03ld", text, now.tv_nsec / 1000000);
}

static void expand(struct evbuffer *output, const char *pattern, int rank, enum stream stream) {
    for (; *pattern; pattern++) {
        int code = *pattern == '%' && pattern[1] && strchr("rhstgp%", pattern[1]) ? *++pattern : 0;
        int host = code == 'h' || code == 'p' ? description_host_of(&agent.job, rank) : 0;
        if (code == 'r' || code == 'g' || code == 'p') /* MPICH numbers jobs and hosts too */
            evbuffer_add_printf(output, "%d", code == 'r' ? rank : host);
        else if (code == 'h' || code == 's')
            evbuffer_add_printf(output, "%s",
                                code == 'h' ? agent.job.hosts.items[host] : stream_names[stream]);
        else if (code == 't')
            add_time(output);
        else
            evbuffer_add(output, pattern, 1);
    }
}

bool labels_are_wanted(void) {
    return *setting_text(SETTING_LABEL) || setting_number(SETTING_TIMESTAMP_OUTPUT);
}

static struct evbuffer *emptied(struct evbuffer **buffer) {
    if (!*buffer)
        *buffer = evbuffer_new();
    evbuffer_drain(*buffer, SIZE_MAX);
    return *buffer;
}

const char *labels_add(int rank, enum stream stream, bool continues, const char *bytes,
                       size_t *size) {
    static struct evbuffer *label, *result;
    expand(emptied(&label), setting_number(SETTING_TIMESTAMP_OUTPUT) ? "[%t] " : "", rank, stream);
    expand(label, setting_text(SETTING_LABEL), rank, stream);
    emptied(&result);
    for (const char *end = bytes + *size; bytes < end; continues = false) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        size_t length = (size_t)((newline ? newline + 1 : end) - bytes);
        if (!continues)
            evbuffer_add(result, evbuffer_pullup(label, -1), evbuffer_get_length(label));
        evbuffer_add(result, bytes, length);
        bytes += length;
    }
    *size = evbuffer_get_length(result);
    return (const char *)evbuffer_pullup(result, -1);
}

static void make_folders(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
}

static bool write_all(int fd, const char *bytes, size_t size) {
    for (ssize_t written; size; bytes += written, size -= (size_t)written)
        if ((written = write(fd, bytes, size)) < 0)
            return false;
    return true;
}

/* The path is the literal text, then the pattern. */
static void append(const char *literal, int length, const char *pattern,
                   const struct message *output) {
    static struct evbuffer *name;
    static struct file *files;
    struct file *file;
    evbuffer_add(emptied(&name), literal, (size_t)length);
    expand(name, pattern, output->subject, output->stream);
    evbuffer_add(name, "", 1);
    char *path = (char *)evbuffer_pullup(name, -1);
    HASH_FIND_STR(files, path, file);
    bool is_new = !file;
    if (is_new) {
        file = memory_zeroed(1, sizeof *file);
        file->path = memory_copy_text(path);
        HASH_ADD_KEYPTR(hh, files, file->path, strlen(path), file);
        make_folders(path);
    }
    if (file->has_failed)
        return;
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (is_new ? O_TRUNC : O_APPEND), 0666);
    file->has_failed = fd < 0 || !write_all(fd, output->body, output->size);
    file->has_failed |= fd >= 0 && close(fd) != 0;
    if (file->has_failed) {
        struct report report;
        error_set(ERROR_IO, NULL, "%s: %s", path, strerror(errno));
        report_fill(&report, 1, "the job's output could not be written", NULL, error_cause(), NULL);
        agent_fail(&report, "", true);
    }
}

bool labels_file_output(const struct message *output) {
    const char *folder = setting_text(SETTING_OUTPUT_FOLDER);
    const char *pattern =
        setting_text(output->stream == STREAM_OUTPUT ? SETTING_OUTPUT_FILE : SETTING_ERROR_FILE);
    const char *suffix = strrchr(folder, ':');
    bool is_hidden = suffix && strcasecmp(suffix, ":nocopy") == 0;
    if (*folder)
        append(folder, (int)(is_hidden ? (size_t)(suffix - folder) : strlen(folder)),
               "/1/rank.%r/%s", output);
    if (*pattern)
        append("", 0, pattern, output);
    return !is_hidden && !*pattern;
}
