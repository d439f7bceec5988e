import mpi.MPI;
import mpi.MPIException;

/** Every rank learns the sum of rank + 1 over the job: mpijavac Sum.java; mpiexec -n 4 java Sum */
public class Sum {
    public static void main(String[] arguments) throws MPIException {
        MPI.Init(arguments);
        int rank = MPI.COMM_WORLD.getRank();
        int[] sum = {rank + 1};
        MPI.COMM_WORLD.allReduce(sum, 1, MPI.INT, MPI.SUM);
        System.out.println("rank " + rank + " has the sum " + sum[0]);
        MPI.Finalize();
    }
}
