package mpi;

/** An MPI error. Its message names the function and the cause. */
public final class MPIException extends Exception {
    private static final long serialVersionUID = 1;

    private final int code;

    MPIException(String function, int code) throws MPIException {
        super("MPI_" + function + ": " +
              Call.begin().with(code).runForText("Error_string", MPI.MAX_ERROR_STRING));
        this.code = code;
    }

    public MPIException(String message) {
        super(message);
        code = MPI.ERR_OTHER;
    }

    public MPIException(Throwable cause) {
        super(cause);
        code = MPI.ERR_OTHER;
    }

    public int getErrorCode() {
        return code;
    }

    /** In Muster, a code is its own class. */
    public int getErrorClass() {
        return code;
    }
}
