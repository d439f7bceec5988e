#include "launch/stack.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "job/socket.h"
#include "launch/spot.h"

#define STOP_PATIENCE (2 * SECONDS) /* a process that waits for a disk cannot stop */

static Dwfl_Callbacks of_processes, of_cores;

static bool load(void) {
    if (!libdw_load())
        return false;
    of_processes = (Dwfl_Callbacks){.find_elf = dw.dwfl_linux_proc_find_elf,
                                    .find_debuginfo = dw.dwfl_standard_find_debuginfo};
    of_cores = of_processes;
    of_cores.find_elf = dw.dwfl_build_id_find_elf;
    return true;
}

static bool open_process(pid_t pid, struct stack *stack) {
    *stack = (struct stack){.files = load() ? dw.dwfl_begin(&of_processes) : NULL};
    return stack->files && dw.dwfl_linux_proc_report(stack->files, pid) == 0 &&
           dw.dwfl_report_end(stack->files, NULL, NULL) == 0;
}

void stack_of_statement(pid_t pid, const struct statement *statement, struct stack *stack) {
    if (open_process(pid, stack))
        for (; stack->count < min64(statement->frame_count, STATEMENT_FRAMES); stack->count++)
            stack->frames[stack->count] = statement->frames[stack->count] - 1;
}

static int add_frame(Dwfl_Frame *frame, void *argument) {
    struct stack *stack = argument;
    Dwarf_Addr address;
    bool is_exact; /* else it is where a call returns to */
    if (!dw.dwfl_frame_pc(frame, &address, &is_exact))
        return DWARF_CB_ABORT;
    stack->frames[stack->count++] = address - !is_exact;
    return stack->count < STATEMENT_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* Seizing sends no signal, so the process runs on even if we die. */
void stack_of_process(pid_t pid, struct stack *stack) {
    if (!open_process(pid, stack) || dw.dwfl_linux_proc_attach(stack->files, pid, true) != 0 ||
        ptrace(PTRACE_SEIZE, pid, NULL, NULL) != 0)
        return;
    ptrace(PTRACE_INTERRUPT, pid, NULL, NULL);
    int status = 0;
    int64_t start = clock_now();
    while (waitpid(pid, &status, WNOHANG | __WALL) == 0)
        if (!socket_back_off(start, start + STOP_PATIENCE))
            return;
    if (!WIFSTOPPED(status))
        return;
    dw.dwfl_getthread_frames(stack->files, pid, add_frame, stack);
    intptr_t intercepted = status >> 16 ? 0 : WSTOPSIG(status);
    ptrace(PTRACE_DETACH, pid, NULL, (void *)intercepted);
}

/* The kernel writes the thread that crashed first. */
static int add_first_thread(Dwfl_Thread *thread, void *stack) {
    dw.dwfl_thread_getframes(thread, add_frame, stack);
    return DWARF_CB_ABORT;
}

pid_t stack_of_core(const char *path, struct stack *stack) {
    *stack = (struct stack){.files = load() ? dw.dwfl_begin(&of_cores) : NULL};
    if (!stack->files)
        return 0;
    dw.elf_version(EV_CURRENT);
    Elf *core = dw.elf_begin(open(path, O_RDONLY | O_NONBLOCK), ELF_C_READ_MMAP, NULL);
    if (!core || dw.dwfl_core_file_report(stack->files, core, NULL) < 0 ||
        dw.dwfl_report_end(stack->files, NULL, NULL) != 0)
        return 0;
    pid_t pid = dw.dwfl_core_file_attach(stack->files, core);
    if (pid <= 0)
        return 0;
    dw.dwfl_getthreads(stack->files, add_first_thread, stack);
    return pid;
}

/* A program or library, as the first process that used it had it mapped. So a thousand ranks cost
 * one reading of its symbols. */
struct file {
    struct file *next;
    const char *path;
    Dwfl_Module *module;
    Dwarf_Addr start;
};

static struct spot find_spot(struct stack *stack, int frame) {
    static struct file *files;
    struct file own = {.module = dw.dwfl_addrmodule(stack->files, stack->frames[frame])};
    if (!own.module)
        return (struct spot){.file_name = "?"};
    own.path = dw.dwfl_module_info(own.module, NULL, &own.start, NULL, NULL, NULL, NULL, NULL);
    struct file *file = files;
    while (file && strcmp(file->path, own.path) != 0)
        file = file->next;
    if (!file) {
        file = memory_duplicate(&own, sizeof own);
        LL_PREPEND(files, file);
        stack->is_kept = true;
    }
    Dwarf_Addr offset = stack->frames[frame] - own.start;
    return (struct spot){basename(file->path), file->module, file->start + offset, offset};
}

static bool lies_in(struct stack *stack, int frame, const char *prefix) {
    return frame < stack->count &&
           strncmp(find_spot(stack, frame).file_name, prefix, strlen(prefix)) == 0;
}

/* The symbol may be the PMPI name, a Fortran one, or that of an entry point's body. */
static const char *name_call(const char *symbol) {
    static char name[64];
    symbol += symbol && tolower(*symbol) == 'p';
    if (!symbol || strncasecmp(symbol, "MPI_", 4) != 0)
        return NULL;
    int length = (int)strcspn(symbol += 4, ".");
    while (length > 0 && symbol[length - 1] == '_')
        length--;
    snprintf(name, sizeof name, "MPI_%.*s", length, symbol);
    for (char *letter = name + 4; *letter; letter++)
        *letter = (char)(letter == name + 4 ? toupper(*letter) : tolower(*letter));
    char *interface = strstr(name, "_f08");
    if (interface)
        *interface = '\0';
    return name;
}

static void drop_frames(struct stack *stack, int count) {
    stack->count -= count;
    memmove(stack->frames, stack->frames + count, (size_t)stack->count * sizeof *stack->frames);
}

/* A sanitizer steps in front of the C library's functions, and may be part of the program. */
static bool is_runtime(struct stack *stack, int frame) {
    static const char *const files[] = {"libc.", "[vdso", "libasan.", "libtsan.", "libclang_rt."};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (lies_in(stack, frame, files[i]))
            return true;
    const char *function =
        frame == 0 && lies_in(stack, 1, "libmpi") ? spot_function(find_spot(stack, 0)) : NULL;
    return function && strstr(function, "backtrace");
}

const char *stack_take_call(struct stack *stack) {
    int frame = 0;
    while (is_runtime(stack, frame))
        frame++;
    if (!lies_in(stack, frame, "libmpi"))
        return NULL;
    while (lies_in(stack, frame + 1, "libmpi"))
        frame++;
    const char *name = NULL;
    for (int inner = frame; inner >= 0 && !name; inner--)
        name = name_call(spot_function(find_spot(stack, inner)));
    drop_frames(stack, frame + 1);
    return name ? name : "an MPI call";
}

/* Returns whether it was main. */
static bool print_frame(struct spot spot, FILE *output) {
    fputs(spot_describe(spot), output);
    const char *function = spot_function(spot);
    return function && strcmp(function, "main") == 0;
}

void stack_print(struct stack *stack, int most_lines, FILE *output) {
    for (; stack->count && most_lines > 0; most_lines--) {
        const char *call = stack_take_call(stack);
        if (call)
            fprintf(output, "in %s\n", call);
        else
            drop_frames(stack, print_frame(find_spot(stack, 0), output) ? stack->count : 1);
    }
    if (stack->files && !stack->is_kept)
        dw.dwfl_end(stack->files);
}
