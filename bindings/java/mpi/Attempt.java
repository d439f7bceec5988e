package mpi;

/** An MPI call inside a method, such as clone, that may not throw a checked exception. */
interface Attempt<T> {
    T run() throws MPIException;

    static <T> T unchecked(Attempt<T> attempt) {
        try {
            return attempt.run();
        } catch (MPIException cause) {
            throw new IllegalStateException(cause);
        }
    }
}
