package mpi;

/** The records of MPI.INT2. */
public final class Int2 extends Pair {
    Int2() {
        super(MPI.INT);
    }

    @Override
    protected Data newData() {
        return new Data();
    }

    public final class Data extends Indexed {
        public int getValue() {
            return getInt(0);
        }

        public void putValue(int value) {
            putInt(0, value);
        }
    }
}
