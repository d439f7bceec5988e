#include "confinement.h"

#include <errno.h>

#include "fuzz.h"

static const char *file_bytes = "";
static size_t file_size;

static int refuse(int cause) {
    errno = cause;
    return -1;
}

int __wrap_connect(int fd, const struct sockaddr *address, socklen_t length) {
    (void)fd, (void)address, (void)length;
    return refuse(ENETUNREACH);
}

/* No port is ever opened. */
int __wrap_listen(int fd, int backlog) {
    int family = AF_UNSPEC;
    getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family});
    return family == AF_UNIX ? __real_listen(fd, backlog) : 0;
}

int __wrap_getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                       struct addrinfo **result) {
    (void)name, (void)service, (void)hints, (void)result;
    return EAI_NONAME;
}

int __wrap_kill(pid_t pid, int number) {
    (void)pid, (void)number;
    return refuse(EPERM);
}

pid_t __wrap_fork(void) {
    return refuse(EAGAIN);
}

pid_t __wrap_spawn_start(const struct spawn *spawn) {
    (void)spawn;
    return refuse(EAGAIN);
}

void fuzz_set_file(const char *bytes, size_t size) {
    file_bytes = bytes;
    file_size = size;
}

/* The product reads with the mode "re", and libFuzzer does not. */
FILE *__wrap_fopen(const char *path, const char *mode) {
    return strcmp(mode, "re") == 0 ? fmemopen((void *)file_bytes, file_size, "r")
                                   : __real_fopen(path, mode);
}
