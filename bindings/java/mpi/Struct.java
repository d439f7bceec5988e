package mpi;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A record in a byte buffer. A subclass adds its fields, keeps the offsets that the add methods
 * return, and reads and writes them in a subclass of Data.
 */
public abstract class Struct {
    private final List<Datatype> types = new ArrayList<>();
    private int[] offsets = {}, lengths = {};
    private int end;
    private Datatype type;

    protected abstract Data newData();

    /** The datatype. No field can be added once it has been made. */
    public final synchronized Datatype getType() throws MPIException {
        if (type == null) {
            type = Datatype.createStruct(lengths, offsets, types.toArray(new Datatype[0]));
            type.commit();
        }
        return type;
    }

    public final int getExtent() throws MPIException {
        return getType().getExtent();
    }

    @SuppressWarnings("unchecked")
    private <T extends Data> T dataAt(ByteBuffer buffer, int start) {
        Data data = newData();
        data.buffer = buffer;
        data.start = start;
        return (T)data;
    }

    public final <T extends Data> T getData(ByteBuffer buffer, int index) throws MPIException {
        return dataAt(buffer, index * getExtent());
    }

    public final <T extends Data> T getData(ByteBuffer buffer) throws MPIException {
        return getData(buffer, 0);
    }

    public final <T extends Data> T getData(byte[] array, int index) throws MPIException {
        return getData(MPI.slice(array, 0), index);
    }

    public final <T extends Data> T getData(byte[] array) throws MPIException {
        return getData(array, 0);
    }

    /** Leaves a gap before the next field. */
    public final Struct setOffset(int offset) {
        if (type != null)
            throw new IllegalStateException("the struct is already in use");
        if (offset < end)
            throw new IllegalArgumentException("offset " + offset + " is inside the fields so far");
        end = offset;
        return this;
    }

    final int add(Datatype field, int length) {
        int offset = end, index = types.size();
        setOffset(Math.toIntExact(offset + field.extent * length));
        types.add(field);
        offsets = Arrays.copyOf(offsets, index + 1);
        lengths = Arrays.copyOf(lengths, index + 1);
        offsets[index] = offset;
        lengths[index] = length;
        return offset;
    }

    public final int addByte() {
        return addByte(1);
    }

    public final int addByte(int length) {
        return add(MPI.BYTE, length);
    }

    public final int addChar() {
        return addChar(1);
    }

    public final int addChar(int length) {
        return add(MPI.CHAR, length);
    }

    public final int addShort() {
        return addShort(1);
    }

    public final int addShort(int length) {
        return add(MPI.SHORT, length);
    }

    public final int addInt() {
        return addInt(1);
    }

    public final int addInt(int length) {
        return add(MPI.INT, length);
    }

    public final int addLong() {
        return addLong(1);
    }

    public final int addLong(int length) {
        return add(MPI.LONG, length);
    }

    public final int addFloat() {
        return addFloat(1);
    }

    public final int addFloat(int length) {
        return add(MPI.FLOAT, length);
    }

    public final int addDouble() {
        return addDouble(1);
    }

    public final int addDouble(int length) {
        return add(MPI.DOUBLE, length);
    }

    public final int addStruct(Struct struct) throws MPIException {
        return addStruct(struct, 1);
    }

    public final int addStruct(Struct struct, int length) throws MPIException {
        return add(struct.getType(), length);
    }

    public final int addData(Datatype field) throws MPIException {
        return add(field, 1);
    }

    public final int addData(Datatype field, int length) throws MPIException {
        return add(field, length);
    }

    /** One record. An index picks an element of a field that is an array. */
    public abstract class Data {
        private ByteBuffer buffer;
        private int start;

        public final ByteBuffer getBuffer() {
            return MPI.slice(buffer, start);
        }

        protected final ByteBuffer getBuffer(Datatype of, int field) {
            return MPI.slice(buffer, start + field);
        }

        protected final ByteBuffer getBuffer(Datatype of, int field, int index)
            throws MPIException {
            return getBuffer(of, field + index * (int)of.extent);
        }

        protected final <S extends Struct, D extends Struct.Data> D getData(S struct, int field)
            throws MPIException {
            return getData(struct, field, 0);
        }

        protected final <S extends Struct, D extends Struct.Data> D getData(S struct, int field,
                                                                            int index)
            throws MPIException {
            return ((Struct)struct).dataAt(buffer, start + field + index * struct.getExtent());
        }

        protected final byte getByte(int field) {
            return getByte(field, 0);
        }

        protected final byte getByte(int field, int index) {
            return buffer.get(start + field + index);
        }

        protected final void putByte(int field, byte value) {
            putByte(field, 0, value);
        }

        protected final void putByte(int field, int index, byte value) {
            buffer.put(start + field + index, value);
        }

        protected final char getChar(int field) {
            return getChar(field, 0);
        }

        protected final char getChar(int field, int index) {
            return buffer.getChar(start + field + 2 * index);
        }

        protected final void putChar(int field, char value) {
            putChar(field, 0, value);
        }

        protected final void putChar(int field, int index, char value) {
            buffer.putChar(start + field + 2 * index, value);
        }

        protected final short getShort(int field) {
            return getShort(field, 0);
        }

        protected final short getShort(int field, int index) {
            return buffer.getShort(start + field + 2 * index);
        }

        protected final void putShort(int field, short value) {
            putShort(field, 0, value);
        }

        protected final void putShort(int field, int index, short value) {
            buffer.putShort(start + field + 2 * index, value);
        }

        protected final int getInt(int field) {
            return getInt(field, 0);
        }

        protected final int getInt(int field, int index) {
            return buffer.getInt(start + field + 4 * index);
        }

        protected final void putInt(int field, int value) {
            putInt(field, 0, value);
        }

        protected final void putInt(int field, int index, int value) {
            buffer.putInt(start + field + 4 * index, value);
        }

        protected final long getLong(int field) {
            return getLong(field, 0);
        }

        protected final long getLong(int field, int index) {
            return buffer.getLong(start + field + 8 * index);
        }

        protected final void putLong(int field, long value) {
            putLong(field, 0, value);
        }

        protected final void putLong(int field, int index, long value) {
            buffer.putLong(start + field + 8 * index, value);
        }

        protected final float getFloat(int field) {
            return getFloat(field, 0);
        }

        protected final float getFloat(int field, int index) {
            return buffer.getFloat(start + field + 4 * index);
        }

        protected final void putFloat(int field, float value) {
            putFloat(field, 0, value);
        }

        protected final void putFloat(int field, int index, float value) {
            buffer.putFloat(start + field + 4 * index, value);
        }

        protected final double getDouble(int field) {
            return getDouble(field, 0);
        }

        protected final double getDouble(int field, int index) {
            return buffer.getDouble(start + field + 8 * index);
        }

        protected final void putDouble(int field, double value) {
            putDouble(field, 0, value);
        }

        protected final void putDouble(int field, int index, double value) {
            buffer.putDouble(start + field + 8 * index, value);
        }
    }
}
