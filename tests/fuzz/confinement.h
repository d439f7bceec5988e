/* confinement.h - the calls that the linker diverts, so that no input can make a harness reach
 * outside its own process. CMakeLists.txt reads the names from here. */
#pragma once

#include <netdb.h>
#include <stdio.h>

struct spawn;

int __wrap_connect(int fd, const struct sockaddr *address, socklen_t length);
int __wrap_listen(int fd, int backlog);
int __wrap_getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                       struct addrinfo **result);
int __wrap_kill(pid_t pid, int number);
pid_t __wrap_fork(void);
pid_t __wrap_spawn_start(const struct spawn *spawn);
FILE *__wrap_fopen(const char *path, const char *mode);
_Noreturn void __wrap__exit(int status);

pid_t __real_fork(void);
int __real_listen(int fd, int backlog);
FILE *__real_fopen(const char *path, const char *mode);
_Noreturn void __real__exit(int status);
