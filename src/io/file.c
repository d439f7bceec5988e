#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/lock.h"
#include "base/memory.h"
#include "coll/team.h"
#include "io/agree.h"
#include "io/shared.h"

struct pool file_pool = {.object_size = sizeof(struct file)};

static struct errhandler **errhandler_slot(struct file *file) {
    static struct errhandler *fallback;
    if (!fallback)
        fallback = errhandler_hold(pool_find(&errhandler_pool, ERRHANDLER_RETURN));
    return file ? &file->errhandler : &fallback;
}

enum error file_set_errhandler(struct file *file, struct errhandler *handler) {
    return errhandler_assign(errhandler_slot(file), OWNER_FILE, handler);
}

struct errhandler *file_errhandler(struct file *file) {
    return *errhandler_slot(file);
}

/* Other MPIs take a file system's name in front of a path. Any other colon belongs to the path. */
static const char *without_prefix(const char *name) {
    static const char prefixes[][8] = {
        "ufs:", "nfs:", "lustre:", "gpfs:", "xfs:", "panfs:", "pvfs2:", "beegfs:"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return name + strlen(prefixes[i]);
    return name;
}

static char *lasting_path(const char *name, unsigned mode) {
    const char *path = without_prefix(name);
    char *folder = mode & FILE_DELETE_ON_CLOSE && *path != '/' ? getcwd(NULL, 0) : NULL;
    char *lasting = folder ? memory_format("%s/%s", folder, path) : memory_copy_text(path);
    free(folder);
    return lasting;
}

static enum error check_mode(unsigned mode) {
    if (__builtin_popcount(mode & (FILE_RDONLY | FILE_WRONLY | FILE_RDWR)) != 1)
        return error_set(ERROR_AMODE, NULL,
                         "amode must hold exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and "
                         "MPI_MODE_RDWR");
    if (mode & FILE_RDONLY && mode & (FILE_CREATE | FILE_EXCL))
        return error_set(ERROR_AMODE, "open the file with MPI_MODE_RDWR to create it",
                         "MPI_MODE_RDONLY does not go with MPI_MODE_CREATE or MPI_MODE_EXCL");
    if (mode & FILE_RDWR && mode & FILE_SEQUENTIAL)
        return error_set(ERROR_AMODE, NULL, "MPI_MODE_RDWR does not go with MPI_MODE_SEQUENTIAL");
    return ERROR_NONE;
}

/* Returns an errno. */
static int open_here(struct file *file, bool may_create, int64_t *size) {
    int flags = file->mode & FILE_RDONLY ? O_RDONLY : file->mode & FILE_WRONLY ? O_WRONLY : O_RDWR;
    if (may_create && file->mode & FILE_CREATE)
        flags |= O_CREAT | (file->mode & FILE_EXCL ? O_EXCL : 0);
    struct stat facts;
    lock_leave();
    file->fd =
        (int)TEMP_FAILURE_RETRY(open(file->path, flags | O_CLOEXEC, file->hints.permissions));
    bool opened = file->fd >= 0 && fstat(file->fd, &facts) == 0;
    int number = !opened ? errno : S_ISDIR(facts.st_mode) ? EISDIR : 0;
    lock_enter();
    file->regular = opened && S_ISREG(facts.st_mode);
    *size = opened ? facts.st_size : 0;
    return number;
}

/* Nothing is opened before all ranks have come: one may still be deleting or writing the file. */
static enum error open_everywhere(struct file *file, struct comm *comm) {
    enum error error = agree_on_same(file, "amode", file->mode);
    if (error || (error = check_mode(file->mode)))
        return error;
    /* The first rank goes ahead where creating is exclusive, or a crowd would swamp a server. */
    bool first = file->context->rank == 0;
    bool in_turn = file->mode & FILE_CREATE && (file->mode & FILE_EXCL || !file->one_host);
    int64_t size = 0;
    int number = first || !in_turn ? open_here(file, true, &size) : 0;
    int64_t pointer = first && file->mode & FILE_APPEND ? size : 0;
    struct {
        int64_t fault, pointer, offer;
    } most = {agree_fault(file, number), pointer, shared_offer(file, pointer)};
    agree_on_most(file, &most, sizeof most);
    error = agree_explain(file, "open", most.fault);
    if (!error && in_turn)
        error = agree_on_outcome(file, "open", first ? 0 : open_here(file, false, &size));
    file->pointer = most.pointer;
    return error ? error : shared_open(file, comm, most.pointer, most.offer);
}

/* Returns an errno. */
static int close_here(struct file *file) {
    lock_leave();
    int number = file->fd < 0 || close(file->fd) == 0 || errno == EINTR ? 0 : errno;
    lock_enter();
    file->fd = -1;
    return number;
}

/* Requests hold the context, and so keep the file that their errors are raised on. */
static void destroy(void *owner) {
    struct file *file = owner;
    view_close(&file->view);
    errhandler_release(file->errhandler);
    pthread_mutex_destroy(&file->atomic_turn);
    free(file->name);
    free(file->path);
    pool_give(&file_pool, &file->object);
}

struct file *file_of_context(const struct context *context) {
    return context && context->destroy_owner == destroy ? context->owner : NULL;
}

void file_release(struct file *file) {
    file->object.references = 0; /* the user may no longer name it */
    context_release(file->context);
}

enum error file_open(struct comm *comm, const char *name, unsigned mode, struct info *hints,
                     struct file **result) {
    if (comm_require_intra(comm))
        return ERROR_COMM;
    struct file *file = pool_take_zeroed(&file_pool);
    file->context = context_create(context_derive_id(comm->context), comm->context->group, NULL);
    file->context->owner = file;
    file->context->destroy_owner = destroy;
    file->errhandler = errhandler_hold(file_errhandler(NULL));
    file->name = memory_copy_text(name);
    file->path = lasting_path(name, mode);
    file->fd = -1;
    file->mode = mode;
    file->one_host = team_hosts(comm->context)->count == 1;
    pthread_mutex_init(&file->atomic_turn, NULL);
    file_start_hints(file, team_hosts(comm->context)->count, hints);
    view_open(&file->view);
    enum error error = open_everywhere(file, comm);
    if (error) {
        close_here(file);
        shared_close(file);
        file_release(file);
        return error;
    }
    *result = file;
    return ERROR_NONE;
}

void file_settle(struct file *file) {
    worker_drain(&file->alone);
    worker_drain(&file->together);
}

/* Returns an errno. */
static int remove_path(const char *path) {
    lock_leave();
    int number = unlink(path) == 0 ? 0 : errno;
    lock_enter();
    return number;
}

enum error file_close(struct file *file) {
    worker_stop(&file->alone);
    worker_stop(&file->together);
    enum error error = agree_on_outcome(file, "close", close_here(file));
    shared_close(file);
    if (!(file->mode & FILE_DELETE_ON_CLOSE))
        return error;
    int number = file->context->rank == 0 ? remove_path(file->path) : 0;
    enum error deletion = agree_on_outcome(file, "delete", number == ENOENT ? 0 : number);
    return deletion ? deletion : error;
}

enum error file_delete(const char *name) {
    return fault_explain(remove_path(without_prefix(name)), "delete", name, UNDEFINED);
}

enum error file_require_writable(const struct file *file) {
    if (!(file->mode & FILE_RDONLY))
        return ERROR_NONE;
    return error_set(ERROR_READ_ONLY, "open it with MPI_MODE_RDWR or MPI_MODE_WRONLY",
                     "%s was opened with MPI_MODE_RDONLY", file->name);
}

enum error file_require_readable(const struct file *file) {
    if (!(file->mode & FILE_WRONLY))
        return ERROR_NONE;
    return error_set(ERROR_ACCESS, "open it with MPI_MODE_RDWR or MPI_MODE_RDONLY",
                     "%s was opened with MPI_MODE_WRONLY", file->name);
}

enum error file_require_seekable(const struct file *file) {
    if (!(file->mode & FILE_SEQUENTIAL))
        return ERROR_NONE;
    return error_set(ERROR_UNSUPPORTED_OPERATION,
                     "use only the _shared and _ordered reads and writes, or drop that mode",
                     "%s was opened with MPI_MODE_SEQUENTIAL", file->name);
}

enum error file_get_size(struct file *file, int64_t *size) {
    return fault_explain(system_size(file->fd, size), "find the size of", file->name, UNDEFINED);
}

static int truncate_to(int fd, int64_t size) {
    return TEMP_FAILURE_RETRY(ftruncate(fd, size)) == 0 ? 0 : errno;
}

/* Where a file system cannot reserve space, posix_fallocate reads and rewrites bytes. That would
 * undo other writers' work, so it only gets what lies past the end. */
static int allocate_to(int fd, int64_t size) {
    struct stat facts;
    if (!size || TEMP_FAILURE_RETRY(fallocate(fd, 0, 0, size)) == 0)
        return 0;
    if (errno != EOPNOTSUPP || fstat(fd, &facts) != 0)
        return errno;
    return size > facts.st_size ? posix_fallocate(fd, facts.st_size, size - facts.st_size) : 0;
}

static enum error change_size(struct file *file, int64_t size, const char *action,
                              int (*change)(int fd, int64_t size)) {
    file_settle(file);
    if (agree_on_same(file, "size", size < 0 ? -1 : size))
        return ERROR_NOT_SAME;
    if (size < 0)
        return error_set(ERROR_ARG, NULL, "size is %" PRId64 ", which is negative", size);
    if (file_require_writable(file))
        return ERROR_READ_ONLY;
    lock_leave();
    int number = file->context->rank == 0 ? change(file->fd, size) : 0;
    lock_enter();
    return agree_on_outcome(file, action, number);
}

enum error file_set_size(struct file *file, int64_t size) {
    return change_size(file, size, "set the size of", truncate_to);
}

enum error file_preallocate(struct file *file, int64_t size) {
    return change_size(file, size, "reserve space for", allocate_to);
}

/* NFS would go on serving pages that another host has rewritten since. */
static void forget_stale_pages(int fd) {
    struct statfs facts;
    if (fstatfs(fd, &facts) == 0 && facts.f_type == NFS_SUPER_MAGIC)
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}

/* It waits for every rank, since an aggregator may hold this one's data. */
enum error file_sync(struct file *file) {
    file_settle(file);
    lock_leave();
    bool flushed = file->mode & FILE_RDONLY || !file->regular || fdatasync(file->fd) == 0;
    int number = flushed ? 0 : errno;
    forget_stale_pages(file->fd);
    lock_enter();
    return agree_on_outcome(file, "flush", number);
}

enum error file_set_atomicity(struct file *file, bool atomic) {
    file_settle(file);
    if (agree_on_same(file, "flag", atomic))
        return ERROR_NOT_SAME;
    file->atomic = atomic;
    return ERROR_NONE;
}
