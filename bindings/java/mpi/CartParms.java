package mpi;

/** A grid, and this rank's place in it. */
public final class CartParms {
    final int[] dims, periods, coords;

    CartParms(int count) {
        dims = new int[count];
        periods = new int[count];
        coords = new int[count];
    }

    public int getDimCount() {
        return dims.length;
    }

    public int getDim(int i) {
        return dims[i];
    }

    public boolean getPeriod(int i) {
        return periods[i] != 0;
    }

    public int getCoord(int i) {
        return coords[i];
    }
}
