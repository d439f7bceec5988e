/* The whole of a library that is another name for one of ours, as Debian's libmpich.so.12 is for
 * libmpi.so.12. It only depends on that one, so a process has one MPI whichever names it loads. */
typedef int nothing_is_defined_here;
