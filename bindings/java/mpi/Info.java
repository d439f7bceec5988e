package mpi;

/** Hints, as keys and values. */
public final class Info extends Handle implements Freeable, Cloneable {
    public Info() throws MPIException {
        this(Call.begin().runForLong("Info_create"));
    }

    Info(long handle) {
        super("Info_", Handles.MPI_INFO_NULL, handle);
    }

    public void set(String key, String value) throws MPIException {
        Call.on(this).with(key).with(value).run("Info_set");
    }

    /** The value, or null. */
    public String get(String key) throws MPIException {
        byte[] value = new byte[MPI.MAX_INFO_VAL + 1];
        Call call = Call.on(this).with(key).with(MPI.MAX_INFO_VAL).array(value, Use.UPDATE);
        return call.runForFlag("Info_get") ? Call.textIn(value) : null;
    }

    public void delete(String key)throws MPIException {
        Call.on(this).with(key).run("Info_delete");
    }

    public int size() throws MPIException {
        return Call.on(this).runForInt("Info_get_nkeys");
    }

    public String getKey(int index) throws MPIException {
        return Call.on(this).with(index).runForText("Info_get_nthkey", MPI.MAX_INFO_KEY);
    }

    public Info dup() throws MPIException {
        return new Info(Call.on(this).runForLong("Info_dup"));
    }

    @Override
    public Info clone() {
        return Attempt.unchecked(this::dup);
    }

    @Override
    public void free() throws MPIException {
        end("Info_free");
    }
}
