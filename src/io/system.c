#include "io/system.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/counters.h"
#include "base/inject.h"
#include "base/lock.h"
#include "msg/group.h"

int64_t system_move(struct traffic *traffic, char *bytes, int64_t length, int64_t offset) {
    int64_t done = 0;
    while (done < length) {
        int64_t part = inject_shorten(length - done);
        ssize_t moved = TEMP_FAILURE_RETRY(
            traffic->writing ? pwrite(traffic->fd, bytes + done, part, offset + done)
                             : pread(traffic->fd, bytes + done, part, offset + done));
        traffic->requests++;
        if (moved <= 0) {
            traffic->fault = moved ? errno : traffic->writing ? ENOSPC : 0;
            break;
        }
        done += moved;
    }
    traffic->bytes += done;
    return done;
}

void system_count(const struct traffic *traffic) {
    counters[traffic->writing ? COUNTER_FILE_WRITES : COUNTER_FILE_READS] += traffic->requests;
    counters[traffic->writing ? COUNTER_FILE_BYTES_WRITTEN : COUNTER_FILE_BYTES_READ] +=
        traffic->bytes;
}

int system_size(int fd, int64_t *size) {
    struct statx facts = {0};
    lock_leave();
    int number =
        statx(fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &facts) == 0 ? 0 : errno;
    lock_enter();
    *size = (int64_t)facts.stx_size;
    return number;
}

struct meaning {
    enum error class;
    const char *fix;
};

static struct meaning meaning_of(int number) {
    switch (number) {
    case ENOENT:
        return (struct meaning){ERROR_NO_SUCH_FILE,
                                "check the path, and that every host sees the same folder there"};
    case EEXIST:
        return (struct meaning){ERROR_FILE_EXISTS, "remove the file, or drop MPI_MODE_EXCL"};
    case EACCES:
    case EPERM:
        return (struct meaning){ERROR_ACCESS, "check the permissions of the file and its folders"};
    case EROFS:
        return (struct meaning){ERROR_READ_ONLY, "choose a file system that can be written"};
    case ENOSPC:
        return (struct meaning){ERROR_NO_SPACE, "free some space, or write to another file system"};
    case EDQUOT:
        return (struct meaning){ERROR_QUOTA, "remove files, or ask for a larger quota"};
    case EFBIG:
        return (struct meaning){ERROR_IO, "check the offset, and the limit `ulimit -f`"};
    case EISDIR:
    case ENOTDIR:
    case ELOOP:
    case ENAMETOOLONG:
        return (struct meaning){ERROR_BAD_FILE, "check the path"};
    case EBUSY:
    case ETXTBSY:
        return (struct meaning){ERROR_FILE_IN_USE, NULL};
    case EMFILE:
        return (struct meaning){ERROR_IO, "close other files, or raise `ulimit -n`"};
    case ENOLCK:
    case ENOSYS:
        return (struct meaning){ERROR_IO, "mount the file system with locks, or leave atomic mode"};
    case EFAULT:
        return (struct meaning){ERROR_BUFFER, "check the buffer, its count and its datatype"};
    default:
        return (struct meaning){ERROR_IO, NULL};
    }
}

enum error fault_explain(int number, const char *action, const char *name, int rank) {
    if (!number)
        return ERROR_NONE;
    struct meaning meaning = meaning_of(number);
    if (rank == UNDEFINED)
        return error_set(meaning.class, meaning.fix, "could not %s %s: %s", action, name,
                         strerror(number));
    return error_set(meaning.class, meaning.fix, "rank %d could not %s %s: %s", rank, action, name,
                     strerror(number));
}
