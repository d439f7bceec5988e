/* no_cross_memory COMMAND...: runs it with process_vm_readv and process_vm_writev failing with
 * EPERM, as containers' filters make them. */
#include <stdio.h>
#include <unistd.h>

#include "refuse.h"

int main(int argc, char **argv) {
    if (argc > 1 && refuse_system_call(SYS_process_vm_readv, EPERM) &&
        refuse_system_call(SYS_process_vm_writev, EPERM))
        execvp(argv[1], argv + 1);
    perror("no_cross_memory");
    return 1;
}
