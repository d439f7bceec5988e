package mpi;

import java.nio.ByteBuffer;
import java.nio.FloatBuffer;

/** One number in a buffer of MPI.FLOAT_COMPLEX. */
public final class FloatComplex {
    private final FloatBuffer parts;

    private FloatComplex(FloatBuffer parts) {
        this.parts = parts;
    }

    public static FloatComplex get(FloatBuffer buffer, int index) {
        return new FloatComplex(MPI.slice(buffer, 2 * index));
    }

    public static FloatComplex get(FloatBuffer buffer) {
        return get(buffer, 0);
    }

    public static FloatComplex get(float[] array, int index) {
        return get(FloatBuffer.wrap(array), index);
    }

    public static FloatComplex get(float[] array) {
        return get(array, 0);
    }

    public static FloatComplex get(ByteBuffer bytes, int index) {
        return get(bytes.asFloatBuffer(), index);
    }

    public static FloatComplex get(ByteBuffer bytes) {
        return get(bytes, 0);
    }

    public float getReal() {
        return parts.get(0);
    }

    public void putReal(float value) {
        parts.put(0, value);
    }

    public float getImag() {
        return parts.get(1);
    }

    public void putImag(float value) {
        parts.put(1, value);
    }

    public FloatBuffer getBuffer() {
        return parts;
    }
}
