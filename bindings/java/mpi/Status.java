package mpi;

/** What came of a receive or a file access. */
public final class Status {
    final int[] words = new int[MPI.F_STATUS_SIZE]; // an MPI_Status
    int index = MPI.UNDEFINED;

    Status() {}

    private Call call() {
        return Call.begin().array(words, Use.UPDATE);
    }

    public int getSource() {
        return words[MPI.F_SOURCE];
    }

    public int getTag() {
        return words[MPI.F_TAG];
    }

    public int getError() {
        return words[MPI.F_ERROR];
    }

    /** The position of its request in the array that was waited for. */
    public int getIndex() {
        return index;
    }

    public int getCount(Datatype type) throws MPIException {
        return call().with(type).runForInt("Get_count");
    }

    public int getElements(Datatype type) throws MPIException {
        return call().with(type).runForInt("Get_elements");
    }

    public Count getElementsX(Datatype type) throws MPIException {
        return new Count(call().with(type).runForLong("Get_elements_c"));
    }

    public boolean isCancelled() throws MPIException {
        return call().runForFlag("Test_cancelled");
    }

    public void setElements(Datatype type, int count) throws MPIException {
        setElementsX(type, new Count(count));
    }

    public void setElementsX(Datatype type, Count count) throws MPIException {
        call().with(type).with(count.getCount()).run("Status_set_elements_c");
    }

    public void setCancelled(boolean cancelled) throws MPIException {
        call().with(cancelled).run("Status_set_cancelled");
    }
}
