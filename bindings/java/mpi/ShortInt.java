package mpi;

/** The records of MPI.SHORT_INT. */
public final class ShortInt extends Pair {
    ShortInt() {
        super(MPI.SHORT);
    }

    @Override
    protected Data newData() {
        return new Data();
    }

    public final class Data extends Indexed {
        public short getValue() {
            return getShort(0);
        }

        public void putValue(short value) {
            putShort(0, value);
        }
    }
}
