package mpi;

/** The records of MPI.DOUBLE_INT. */
public final class DoubleInt extends Pair {
    DoubleInt() {
        super(MPI.DOUBLE);
    }

    @Override
    protected Data newData() {
        return new Data();
    }

    public final class Data extends Indexed {
        public double getValue() {
            return getDouble(0);
        }

        public void putValue(double value) {
            putDouble(0, value);
        }
    }
}
