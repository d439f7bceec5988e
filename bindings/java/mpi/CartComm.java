package mpi;

import java.util.Arrays;

/** A communicator whose ranks form a grid. */
public final class CartComm extends Intracomm {
    CartComm(long handle) {
        super(handle);
    }

    @Override
    CartComm like(long other) {
        return new CartComm(other);
    }

    @Override
    public CartComm dup() throws MPIException {
        return (CartComm)super.dup();
    }

    @Override
    public CartComm dupWithInfo(Info info) throws MPIException {
        return (CartComm)super.dupWithInfo(info);
    }

    @Override
    public CartComm iDup() throws MPIException {
        return (CartComm)super.iDup();
    }

    @Override
    public CartComm clone() {
        return (CartComm)super.clone();
    }

    private int dimensions() throws MPIException {
        return Call.on(this).runForInt("Cartdim_get");
    }

    public CartParms getTopo() throws MPIException {
        int count = dimensions();
        CartParms grid = new CartParms(count);
        Call.on(this)
            .with(count)
            .array(grid.dims, Use.WRITE)
            .array(grid.periods, Use.WRITE)
            .array(grid.coords, Use.WRITE)
            .run("Cart_get");
        return grid;
    }

    public int getRank(int[] coords) throws MPIException {
        return Call.on(this).with(Layout.first(dimensions(), coords)).runForInt("Cart_rank");
    }

    public int[] getCoords(int rank) throws MPIException {
        int[] coords = new int[dimensions()];
        Call.on(this).with(rank).with(coords.length).array(coords, Use.WRITE).run("Cart_coords");
        return coords;
    }

    public ShiftParms shift(int direction, int distance) throws MPIException {
        Call call =
            Call.on(this).with(direction).with(distance).result().result().run("Cart_shift");
        return new ShiftParms(call.intResult(0), call.intResult(1));
    }

    public CartComm sub(boolean[] remain) throws MPIException {
        return new CartComm(
            Call.on(this).with(Arrays.copyOf(remain, dimensions())).runForLong("Cart_sub"));
    }

    public int map(int[] dims, boolean[] periods) throws MPIException {
        return grid(dims, periods).runForInt("Cart_map");
    }

    public static void createDims(int nodes, int[] dims) throws MPIException {
        Call.begin().with(nodes).with(dims.length).array(dims, Use.UPDATE).run("Dims_create");
    }
}
