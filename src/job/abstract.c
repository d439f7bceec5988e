#include "job/abstract.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "job/socket.h"

#define ALIAS_MARK "~"
#define QUEUE_PATIENCE (1 * SECONDS)

enum { NAME_SIZE = sizeof((struct sockaddr_un *)0)->sun_path - 1 };

static socklen_t address_of(const char *name, struct sockaddr_un *address) {
    size_t length = strnlen(name, NAME_SIZE);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

struct ucred abstract_peer(int connection) {
    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer;
}

static int call(const char *name, int flags) {
    struct sockaddr_un address;
    socklen_t length = address_of(name, &address);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0);
    if (fd >= 0 && TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, length)))
        return socket_discard(fd, errno == EAGAIN ? EAGAIN : ECONNREFUSED);
    return fd < 0 || abstract_peer(fd).uid == geteuid() ? fd : socket_discard(fd, ECONNREFUSED);
}

int abstract_call(const char *name) {
    return call(name, 0);
}

int abstract_try(const char *name) {
    int fd = call(name, SOCK_NONBLOCK);
    if (fd >= 0)
        fcntl(fd, F_SETFL, 0);
    return fd;
}

static FILE *open_list(void) {
    return fopen("/proc/net/unix", "re");
}

/* The next listener in the kernel's list that answers. Sets is_busy if one's queue is full. */
static int try_next(FILE *list, const char *prefix, bool *is_busy) {
    static const char listening[] = " 00010000 "; /* the flags of such a socket */
    char line[512];
    while (fgets(line, sizeof line, list)) {
        line[strcspn(line, "\n")] = '\0';
        const char *at = strchr(line, '@');
        if (!at || strncmp(at + 1, prefix, strlen(prefix)) != 0 || !strstr(line, listening))
            continue;
        int fd = abstract_try(at + 1);
        if (fd >= 0)
            return fd;
        *is_busy |= errno == EAGAIN;
    }
    return -1;
}

static int try_with_aliases(const char *name) {
    int fd = abstract_try(name);
    if (fd >= 0 || (errno != EAGAIN && errno != ECONNREFUSED))
        return fd;
    bool is_busy = errno == EAGAIN;
    char prefix[NAME_SIZE];
    snprintf(prefix, sizeof prefix, "%s" ALIAS_MARK, name);
    FILE *list = open_list();
    if (list) {
        fd = try_next(list, prefix, &is_busy);
        fclose(list);
    }
    errno = is_busy ? EAGAIN : ECONNREFUSED;
    return fd;
}

int abstract_search(const char *name) {
    int64_t start = clock_now();
    int fd;
    while ((fd = try_with_aliases(name)) < 0 && errno == EAGAIN &&
           socket_back_off(start, start + QUEUE_PATIENCE))
        continue;
    return fd;
}

enum error abstract_call_all(const char *prefix, void (*take)(int fd)) {
    FILE *list = open_list();
    if (!list)
        return error_set(ERROR_IO, "mount /proc", "this host's sockets cannot be listed: %m");
    for (int fd; (fd = try_next(list, prefix, &(bool){false})) >= 0;)
        take(fd);
    fclose(list);
    return ERROR_NONE;
}

static int listen_as(const char *name, int flags) {
    struct sockaddr_un address;
    socklen_t length = address_of(name, &address);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0);
    if (fd >= 0 && (bind(fd, (struct sockaddr *)&address, length) || listen(fd, SOMAXCONN)))
        return socket_discard(fd, errno);
    return fd;
}

int abstract_listen(const char *name, int flags) {
    int fd = listen_as(name, flags);
    if (fd >= 0 || errno != EADDRINUSE)
        return fd;
    if ((fd = try_with_aliases(name)) >= 0)
        return socket_discard(fd, EADDRINUSE);
    char alias[NAME_SIZE];
    uint64_t suffix;
    if (getentropy(&suffix, sizeof suffix))
        return -1;
    snprintf(alias, sizeof alias, "%s" ALIAS_MARK "%" PRIx64, name, suffix);
    return listen_as(alias, flags);
}
