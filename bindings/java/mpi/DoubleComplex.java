package mpi;

import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;

/** One number in a buffer of MPI.DOUBLE_COMPLEX. */
public final class DoubleComplex {
    private final DoubleBuffer parts;

    private DoubleComplex(DoubleBuffer parts) {
        this.parts = parts;
    }

    public static DoubleComplex get(DoubleBuffer buffer, int index) {
        return new DoubleComplex(MPI.slice(buffer, 2 * index));
    }

    public static DoubleComplex get(DoubleBuffer buffer) {
        return get(buffer, 0);
    }

    public static DoubleComplex get(double[] array, int index) {
        return get(DoubleBuffer.wrap(array), index);
    }

    public static DoubleComplex get(double[] array) {
        return get(array, 0);
    }

    public static DoubleComplex get(ByteBuffer bytes, int index) {
        return get(bytes.asDoubleBuffer(), index);
    }

    public static DoubleComplex get(ByteBuffer bytes) {
        return get(bytes, 0);
    }

    public double getReal() {
        return parts.get(0);
    }

    public void putReal(double value) {
        parts.put(0, value);
    }

    public double getImag() {
        return parts.get(1);
    }

    public void putImag(double value) {
        parts.put(1, value);
    }

    public DoubleBuffer getBuffer() {
        return parts;
    }
}
