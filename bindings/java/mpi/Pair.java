package mpi;

/** A value and an index, as MINLOC and MAXLOC take them. The value is at offset 0. */
abstract class Pair extends Struct {
    private final int indexField;

    Pair(Datatype value) {
        add(value, 1);
        indexField = setOffset(Math.max(value.baseSize, Integer.BYTES)).addInt();
    }

    abstract class Indexed extends Struct.Data {
        public int getIndex() {
            return getInt(indexField);
        }

        public void putIndex(int index) {
            putInt(indexField, index);
        }
    }
}
