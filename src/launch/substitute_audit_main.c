/* The loader's module (see rtld-audit(7)): answers a search for another MPI's library with our
 * stand-in. It is loaded into every process of a job that might come to load an MPI, shells
 * included, so it does without the C library, which the loader would have to load a second time.
 * The loader calls it with its own lock held. */
#include <fcntl.h>
#include <link.h>
#include <linux/limits.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "launch/substitute_rules.h"
#include "launch/substitute_symbols.h"

#define EXPORTED __attribute__((visibility("default")))
#define JAVA_OPTION "-Xbootclasspath/a:"
#define TUNABLES "GLIBC_TUNABLES="
#define TLS_TUNABLE "glibc.rtld.optional_static_tls="

enum { STATUS_CANNOT_RUN = 126, TLS_ALWAYS_SPARE = 1024 };

static char **arguments, **environment;
static bool program_started, has_stand_in;

static long system_call(long number, long first, long second, long third, long fourth) {
#if defined(__x86_64__)
    register long r10 __asm__("r10") = fourth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = first, x1 __asm__("x1") = second;
    register long x2 __asm__("x2") = third, x3 __asm__("x3") = fourth;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
#else
    return syscall(number, first, second, third, fourth);
#endif
}

/* Text that is cut off when it outgrows a path. */
struct text {
    size_t length;
    char bytes[PATH_MAX];
};

static void append(struct text *text, const char *more) {
    while (*more && text->length < sizeof text->bytes - 1)
        text->bytes[text->length++] = *more++;
    text->bytes[text->length] = '\0';
}

static void append_number(struct text *text, size_t number) {
    char digits[24], *first = digits + sizeof digits - 1;
    *first = '\0';
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    append(text, first);
}

static void cut(struct text *text, size_t length) {
    text->length = length;
    text->bytes[length] = '\0';
}

static void read_link(const char *link, struct text *target) {
    long length = system_call(SYS_readlinkat, AT_FDCWD, (long)link, (long)target->bytes,
                              sizeof target->bytes - 1);
    cut(target, length > 0 ? length : 0);
}

static bool is_readable(const char *path) {
    return system_call(SYS_faccessat, AT_FDCWD, (long)path, R_OK, 0) == 0;
}

static const char *variable(const char *name_and_sign) {
    for (char **entry = environment; *entry; entry++)
        if (substitute_after(*entry, name_and_sign))
            return substitute_after(*entry, name_and_sign);
    return "";
}

/* ---- Libraries ---- */

static struct text stand_in; /* starts with the folder of libraries */
static size_t folder_length;

static void find_own_folder(void) {
    for (const char *rest = variable("LD_AUDIT="); *rest && !folder_length; rest++) {
        if (substitute_after(rest, SUBSTITUTE_MODULE))
            folder_length = stand_in.length;
        else if (*rest == ':')
            cut(&stand_in, 0);
        else
            append(&stand_in, (char[]){*rest, '\0'});
    }
}

/* A name like libmpi.so is a link to a file whose name tells which MPI it is. */
static const struct foreign_library *library_behind(const char *path) {
    static struct text link, target;
    long file = system_call(SYS_openat, AT_FDCWD, (long)path, O_PATH | O_CLOEXEC, 0);
    if (file < 0)
        return NULL;
    cut(&link, 0);
    append(&link, "/proc/self/fd/");
    append_number(&link, file);
    read_link(link.bytes, &target);
    system_call(SYS_close, file, 0, 0, 0);
    return substitute_find_library(target.bytes);
}

/* A program that has started sees its dlopen fail, and may have another way. */
static void refuse(const char *lacking) {
    static struct text message;
    cut(&message, 0);
    append(&message, "muster: could not load the libraries of ");
    append(&message, arguments[0] ? arguments[0] : "the program");
    append(&message, ".\n  Cause: it needs ");
    append(&message, lacking);
    append(&message, SUBSTITUTE_LACK ".\n  To fix: " SUBSTITUTE_FIX ".\n");
    system_call(SYS_write, STDERR_FILENO, (long)message.bytes, (long)message.length, 0);
    if (!program_started)
        system_call(SYS_exit_group, STATUS_CANNOT_RUN, 0, 0, 0);
}

EXPORTED char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
    (void)cookie;
    const struct foreign_library *library = substitute_find_library(name);
    bool is_path = flag != LA_SER_ORIG;
    for (const char *rest = name; *rest; rest++)
        is_path |= *rest == '/';
    if (is_path && substitute_is_unversioned(name))
        library = library_behind(name);
    if (!library)
        return (char *)name;
    cut(&stand_in, folder_length);
    append(&stand_in, library->folder);
    append(&stand_in, library->soname);
    if (is_readable(stand_in.bytes)) {
        has_stand_in = true;
        return stand_in.bytes;
    }
    /* A running program may try one name after another. Only a file that exists is refused. */
    if (program_started && !(is_path && is_readable(name)))
        return (char *)name;
    refuse(library->soname);
    return NULL;
}

static void check_symbols(const struct link_map *newest) {
    while (newest->l_prev)
        newest = newest->l_prev;
    const char *name = substitute_missing_symbol(newest);
    if (name)
        refuse(name);
}

/* ---- Static thread-local storage ----
 * With a module in LD_AUDIT, glibc fixes the size of this storage before it has seen the program's
 * libraries. Those that need much of it (jemalloc, ThreadSanitizer) would then fail to load, so
 * the program is started afresh, before any of its code has run, with room reserved for them. */

static size_t static_storage_of(const struct link_map *library) {
    bool is_static = false;
    for (const ElfW(Dyn) *entry = library->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        is_static |= entry->d_tag == DT_FLAGS && entry->d_un.d_val & DF_STATIC_TLS;
    if (!is_static || !library->l_addr || !*library->l_name)
        return 0;
    const ElfW(Ehdr) *header = (const void *)library->l_addr;
    const ElfW(Phdr) *segments = (const void *)(library->l_addr + header->e_phoff);
    for (int i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_TLS)
            return segments[i].p_memsz + segments[i].p_align;
    return 0;
}

static size_t reserved_storage(void) {
    size_t size = 0;
    for (const char *rest = variable(TUNABLES); *rest; rest++) {
        const char *digit = substitute_after(rest, TLS_TUNABLE);
        if (digit)
            for (size = 0; *digit >= '0' && *digit <= '9'; digit++)
                size = size * 10 + (*digit - '0');
    }
    return size;
}

/* As in `ld.so PROGRAM`. The loader has then dropped its own arguments, so they cannot be given
 * again. */
static bool loader_was_run_by_name(char **environment_end) {
    for (const ElfW(auxv_t) *fact = (const void *)(environment_end + 1); fact->a_type != AT_NULL;
         fact++)
        if (fact->a_type == AT_BASE)
            return !fact->a_un.a_val;
    return true;
}

/* Returns only if it could not, and then the loader reports the lack of room. */
static void restart_with_storage(size_t size) {
    static struct text tunables, program;
    cut(&tunables, 0);
    append(&tunables, TUNABLES);
    append(&tunables, variable(TUNABLES));
    append(&tunables, *variable(TUNABLES) ? ":" TLS_TUNABLE : TLS_TUNABLE);
    append_number(&tunables, size);
    read_link("/proc/self/exe", &program);
    size_t count = 0;
    while (environment[count])
        count++;
    if (tunables.length == sizeof tunables.bytes - 1 || loader_was_run_by_name(environment + count))
        return;

    char *amended[count + 2], **end = amended;
    *end++ = tunables.bytes;
    for (size_t i = 0; i <= count; i++)
        if (i == count || !substitute_after(environment[i], TUNABLES))
            *end++ = environment[i];
    system_call(SYS_execve, (long)program.bytes, (long)arguments, (long)amended, 0);
}

EXPORTED unsigned la_objopen(struct link_map *library, Lmid_t space, uintptr_t *cookie) {
    static size_t needed;
    (void)cookie;
    size_t size = program_started || space != LM_ID_BASE ? 0 : static_storage_of(library);
    needed += size;
    if (size && needed > TLS_ALWAYS_SPARE && needed > reserved_storage())
        restart_with_storage(needed + TLS_ALWAYS_SPARE);
    if (has_stand_in && !program_started && space == LM_ID_BASE)
        check_symbols(library);
    return 0; /* no symbol binding is watched, so calls cost what they always do */
}

/* ---- Java ----
 * A Java launcher is started afresh with mpi.jar after the JDK's own classes. Unlike a variable,
 * that works with -cp and -jar, leaves the class path alone, and makes Java print no note. */

static bool is_java(const char *path) {
    const char *rest = substitute_after(substitute_last_part(path), "java");
    return rest && !*rest;
}

static void restart_java_with_jar(void) {
    static struct text option, program;
    read_link("/proc/self/exe", &program);
    cut(&stand_in, folder_length);
    append(&stand_in, "mpi.jar");
    append(&option, JAVA_OPTION);
    append(&option, stand_in.bytes);
    size_t count = 1;
    for (; arguments[count]; count++)
        if (substitute_after(arguments[count], option.bytes))
            return;
    if (!is_java(program.bytes) || !is_readable(stand_in.bytes))
        return;
    char *amended[count + 2];
    for (size_t i = 0; i <= count; i++)
        amended[i + (i > 0)] = arguments[i];
    amended[1] = option.bytes;
    system_call(SYS_execve, (long)program.bytes, (long)amended, (long)environment, 0);
}

/* ---- Start ---- */

EXPORTED void la_activity(uintptr_t *cookie, unsigned flag) {
    const struct link_map *first = (const void *)*cookie;
    program_started |= flag == LA_ACT_CONSISTENT && !*first->l_name;
}

/* glibc hands a constructor what it hands main. */
__attribute__((constructor)) static void remember(int count, char **given, char **variables) {
    (void)count;
    arguments = given;
    environment = variables;
}

/* Version 0 makes the loader drop the module without a word. */
EXPORTED unsigned la_version(unsigned version) {
    for (char **entry = environment; *entry; entry++)
        if (substitute_is_launcher_mark(*entry))
            return 0;
    find_own_folder();
    if (arguments[0] && is_java(arguments[0]))
        restart_java_with_jar();
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}
