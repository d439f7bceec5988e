#include "coll/blocks.h"
#include "coll/schedule.h"

static enum error exchange(const struct coll_data *in, bool same_for_all,
                           const struct coll_data *out, const struct coll_neighbors *neighbors,
                           struct context *context, struct coll_form form) {
    struct schedule *schedule = schedule_begin(context, form, NULL);
    /* Where both neighbours in a dimension are one rank, what it sends downwards first is what
     * comes to us from above. */
    for (int turn = 0; turn < neighbors->source_count; turn++) {
        int i = turn ^ neighbors->paired;
        schedule_receive(schedule, &schedule->all, neighbors->sources[i], blocks_at(out, i));
    }
    for (int i = 0; i < neighbors->destination_count; i++)
        schedule_send(schedule, &schedule->all, neighbors->destinations[i],
                      same_for_all ? blocks_whole(in) : blocks_at(in, i));
    return schedule_end(schedule);
}

enum error coll_neighbor_allgather(const struct coll_data *in, const struct coll_data *out,
                                   const struct coll_neighbors *neighbors, struct context *context,
                                   struct coll_form form) {
    return exchange(in, true, out, neighbors, context, form);
}

enum error coll_neighbor_alltoall(const struct coll_data *in, const struct coll_data *out,
                                  const struct coll_neighbors *neighbors, struct context *context,
                                  struct coll_form form) {
    return exchange(in, false, out, neighbors, context, form);
}
