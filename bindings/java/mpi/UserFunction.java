package mpi;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;

/** A reduction of the program's own: inOut[i] = in[i] op inOut[i]. Override either method. */
public abstract class UserFunction {
    /** Gets arrays of the datatype's Java type. */
    public void call(Object in, Object inOut, int count, Datatype type) throws MPIException {
        throw new UnsupportedOperationException(
            "a UserFunction must override one of its call methods");
    }

    /** Gets MPI's own memory, which saves two copies. */
    public void call(ByteBuffer in, ByteBuffer inOut, int count, Datatype type)
        throws MPIException {
        Object result = arrayOf(inOut, count, type);
        call(arrayOf(in, count, type), result, count, type);
        Native.copyBytes(result, 0, Native.addressOf(Call.direct(inOut)), inOut.capacity(), false);
    }

    private static Object arrayOf(ByteBuffer bytes, int count, Datatype type) {
        long length = Math.max(count * type.extent, bytes.capacity());
        Object array = Array.newInstance(type.base, type.inUnits(length + type.baseSize - 1));
        Native.copyBytes(array, 0, Native.addressOf(Call.direct(bytes)), bytes.capacity(), true);
        return array;
    }
}
