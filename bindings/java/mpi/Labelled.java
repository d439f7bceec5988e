package mpi;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** An object with a name and attributes. An attribute is any Java object, so Java keeps it. */
abstract class Labelled extends Handle implements Freeable {
    private static final int FIRST_OWN_KEY = 1 << 16;
    private static final AtomicInteger nextKey = new AtomicInteger(FIRST_OWN_KEY);

    final Map<Integer, Object> attributes = Collections.synchronizedMap(new HashMap<>());

    Labelled(String prefix, long nullHandle, long handle) {
        super(prefix, nullHandle, handle);
    }

    @Override
    public void free() throws MPIException {
        end(prefix + "free");
    }

    public void setName(String name) throws MPIException {
        Call.on(this).with(name).run(prefix + "set_name");
    }

    public String getName() throws MPIException {
        return Call.on(this).runForText(prefix + "get_name", MPI.MAX_OBJECT_NAME);
    }

    public static int createKeyval() throws MPIException {
        return nextKey.getAndIncrement();
    }

    /** A key holds nothing that must be given back. */
    public static void freeKeyval(int keyval) throws MPIException {
        ownKey(keyval);
    }

    private static int ownKey(int keyval) throws MPIException {
        if (keyval < FIRST_OWN_KEY || keyval >= nextKey.get())
            throw new MPIException("Keyval", MPI.ERR_KEYVAL);
        return keyval;
    }

    public void setAttr(int keyval, Object value) throws MPIException {
        attributes.put(ownKey(keyval), value);
    }

    public void deleteAttr(int keyval) throws MPIException {
        attributes.remove(ownKey(keyval));
    }

    /** The value, or null. A predefined attribute is an Integer; WIN_BASE is a Long. */
    public Object getAttr(int keyval) throws MPIException {
        if (keyval >= FIRST_OWN_KEY)
            return attributes.get(ownKey(keyval));
        Call call = Call.on(this).with(keyval).result();
        if (!call.runForFlag(prefix + "get_attr"))
            return null;
        if (keyval == MPI.WIN_BASE)
            return call.longResult(0);
        ByteBuffer value = Native.bufferAt(call.longResult(0), 8).order(ByteOrder.nativeOrder());
        return keyval == MPI.WIN_SIZE ? Math.toIntExact(value.getLong()) : value.getInt();
    }

    /** Gives a duplicate this object's attributes. */
    <T extends Labelled> T passAttributes(T duplicate) {
        duplicate.attributes.putAll(attributes);
        return duplicate;
    }
}
