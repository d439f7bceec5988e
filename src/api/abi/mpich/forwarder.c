/* The whole of libmpich.so.12, Debian's name for MPICH's library. It only depends on libmpi.so.12,
 * so a process has one MPI whichever of the two names it loads, in whatever order. */
typedef int nothing_is_defined_here;
