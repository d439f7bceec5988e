#include "launch/starter.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/settings.h"
#include "base/words.h"
#include "job/textfile.h"
#include "launch/spawn.h"

/* The remote login shell reads the command. This quoting suits sh, csh and fish alike. */
static char *agent_command(const char *path) {
    char *quoted = memory_allocate(4 * strlen(path) + 1);
    char *end = quoted;
    for (; *path; path++)
        if (strchr("'!\\", *path))
            end = mempcpy(end, (char[]){'\'', '\\', *path, '\''}, 4);
        else
            *end++ = *path;
    char *command = memory_format("exec '%.*s' " STARTER_AGENT_OPTION, (int)(end - quoted), quoted);
    free(quoted);
    return command;
}

/* Cuts text into the remote shell and its options. */
static struct words remote_shell(char *text) {
    /* Nobody could answer a prompt, a terminal would alter our bytes, and a shared connection that
     * we opened would be killed with the job. */
    static char *const ssh_options[] = {"-T", "-oBatchMode=yes", "-oControlMaster=no", NULL};
    struct words words = {0};
    const char *separators = access(text, X_OK) == 0 ? "" : " \t";
    for (const char *word; (word = strsep(&text, separators));)
        if (*word || (!text && !words.count))
            words_add(&words, word);
    if (strcmp(basename(words.items[0]), "ssh") == 0)
        words_add_all(&words, ssh_options);
    return words;
}

static pid_t run_remote_shell(const char *host, const char *agent_path, int channel, int errors) {
    char *shell = memory_copy_text(setting_text(SETTING_LAUNCHER_EXEC));
    char *options = memory_copy_text(setting_text(SETTING_LAUNCHER_OPTIONS)), *rest = options;
    char *command = agent_command(agent_path);
    struct words arguments = remote_shell(shell);
    for (char *word; !textfile_next_word(&rest, &word) && word;)
        words_add(&arguments, word);
    words_add(&arguments, host);
    words_add(&arguments, command);
    pid_t pid = spawn_start(&(struct spawn){.path = arguments.items[0],
                                            .arguments = arguments.items,
                                            .environment = environ,
                                            .streams = {channel, channel, errors}});
    free(arguments.items);
    free(command);
    free(options);
    free(shell);
    return pid;
}

enum error starter_start(const char *host, const char *agent_path, struct starter *starter) {
    int channel[2] = {-1, -1}, errors[2] = {-1, -1};
    pid_t pid = -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) == 0 &&
        pipe2(errors, O_CLOEXEC) == 0)
        pid = run_remote_shell(host, agent_path, channel[1], errors[1]);
    int cause = errno;
    close(channel[1]);
    close(errors[1]);
    if (pid > 0) {
        fcntl(errors[0], F_SETFL, O_NONBLOCK);
        *starter = (struct starter){pid, channel[0], errors[0]};
        return ERROR_NONE;
    }
    close(channel[0]);
    close(errors[0]);
    const char *fix = spawn_limit_fix(cause);
    return error_set(ERROR_OTHER, fix ? fix : "install it, or name another with --launcher-exec",
                     "the remote shell \"%s\" cannot be run: %s",
                     setting_text(SETTING_LAUNCHER_EXEC), strerror(cause));
}

const char *starter_fix(const char *complaint, int exit_status) {
    if (exit_status == 126 || exit_status == 127)
        return "install Muster at the same path on every host";
    if (strstr(complaint, "Could not resolve"))
        return "correct the host's name, or give its address";
    if (strstr(complaint, "Permission denied"))
        return "let ssh log in there without a password, as with `ssh-copy-id HOST`";
    if (strstr(complaint, "Host key verification"))
        return "run `ssh HOST true` once, to check and accept the host's key";
    return "check that the host is up, and that `ssh HOST true` works without a question";
}
