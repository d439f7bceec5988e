package mpi;

/** An object whose MPI resources the program gives back. */
public interface Freeable {
    void free() throws MPIException;
}
