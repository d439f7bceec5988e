package mpi;

/** The records of MPI.LONG_INT. */
public final class LongInt extends Pair {
    LongInt() {
        super(MPI.LONG);
    }

    @Override
    protected Data newData() {
        return new Data();
    }

    public final class Data extends Indexed {
        public long getValue() {
            return getLong(0);
        }

        public void putValue(long value) {
            putLong(0, value);
        }
    }
}
