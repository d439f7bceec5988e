package mpi;

/** A communicator between two groups. */
public final class Intercomm extends Comm {
    Intercomm(long handle) {
        super(handle);
    }

    @Override
    Intercomm like(long other) {
        return new Intercomm(other);
    }

    @Override
    public Intercomm dup() throws MPIException {
        return (Intercomm)super.dup();
    }

    @Override
    public Intercomm dupWithInfo(Info info) throws MPIException {
        return (Intercomm)super.dupWithInfo(info);
    }

    @Override
    public Intercomm iDup() throws MPIException {
        return (Intercomm)super.iDup();
    }

    @Override
    public Intercomm clone() {
        return (Intercomm)super.clone();
    }

    public int getRemoteSize() throws MPIException {
        return peers();
    }

    public Group getRemoteGroup() throws MPIException {
        return new Group(Call.on(this).runForLong("Comm_remote_group"));
    }

    public Intracomm merge(boolean high) throws MPIException {
        return new Intracomm(Call.on(this).with(high).runForLong("Intercomm_merge"));
    }

    public static Intercomm getParent() throws MPIException {
        Intercomm parent = new Intercomm(Call.begin().runForLong("Comm_get_parent"));
        if (!parent.isNull())
            parent.setErrhandler(MPI.ERRORS_RETURN);
        return parent;
    }
}
