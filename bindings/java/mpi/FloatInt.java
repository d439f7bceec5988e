package mpi;

/** The records of MPI.FLOAT_INT. */
public final class FloatInt extends Pair {
    FloatInt() {
        super(MPI.FLOAT);
    }

    @Override
    protected Data newData() {
        return new Data();
    }

    public final class Data extends Indexed {
        public float getValue() {
            return getFloat(0);
        }

        public void putValue(float value) {
            putFloat(0, value);
        }
    }
}
