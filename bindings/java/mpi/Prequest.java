package mpi;

/** A request that can be started again and again. */
public final class Prequest extends Request {
    Prequest() {
        super(Handles.MPI_REQUEST_NULL);
    }

    public void start() throws MPIException {
        Call.begin().result(handle).run("Start");
    }

    public static void startAll(Prequest[] requests) throws MPIException {
        Call.begin().with(requests.length).with(requests).run("Startall");
    }
}
