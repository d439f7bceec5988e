package mpi;

/** An ordered set of processes. */
public final class Group extends Handle implements Freeable {
    Group(long handle) {
        super("Group_", Handles.MPI_GROUP_NULL, handle);
    }

    public int getSize() throws MPIException {
        return Call.on(this).runForInt("Group_size");
    }

    public int getRank() throws MPIException {
        return Call.on(this).runForInt("Group_rank");
    }

    @Override
    public void free() throws MPIException {
        end("Group_free");
    }

    public static int[] translateRanks(Group from, int[] ranks, Group to) throws MPIException {
        int[] translated = new int[ranks.length];
        Call.on(from)
            .with(ranks.length)
            .with(ranks)
            .with(to)
            .array(translated, Use.WRITE)
            .run("Group_translate_ranks");
        return translated;
    }

    public static int compare(Group one, Group other) throws MPIException {
        return Call.on(one).with(other).runForInt("Group_compare");
    }

    public static Group union(Group one, Group other)throws MPIException {
        return new Group(Call.on(one).with(other).runForLong("Group_union"));
    }

    public static Group intersection(Group one, Group other) throws MPIException {
        return new Group(Call.on(one).with(other).runForLong("Group_intersection"));
    }

    public static Group difference(Group one, Group other) throws MPIException {
        return new Group(Call.on(one).with(other).runForLong("Group_difference"));
    }

    public Group incl(int[] ranks) throws MPIException {
        return select("Group_incl", ranks.length, ranks);
    }

    public Group excl(int[] ranks) throws MPIException {
        return select("Group_excl", ranks.length, ranks);
    }

    public Group rangeIncl(int[][] ranges) throws MPIException {
        return select("Group_range_incl", ranges.length, joined(ranges));
    }

    public Group rangeExcl(int[][] ranges) throws MPIException {
        return select("Group_range_excl", ranges.length, joined(ranges));
    }

    private Group select(String function, int count, int[] numbers) throws MPIException {
        return new Group(Call.on(this).with(count).with(numbers).runForLong(function));
    }

    private static int[] joined(int[][] ranges) {
        int[] numbers = new int[3 * ranges.length];
        for (int i = 0; i < ranges.length; i++)
            System.arraycopy(ranges[i], 0, numbers, 3 * i, 3);
        return numbers;
    }
}
