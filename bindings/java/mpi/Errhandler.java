package mpi;

/** What an error does: with MPI.ERRORS_RETURN, the default, it throws an MPIException. */
public final class Errhandler extends Handle {
    Errhandler(long handle) {
        super("Errhandler_", Handles.MPI_ERRHANDLER_NULL, handle);
    }
}
