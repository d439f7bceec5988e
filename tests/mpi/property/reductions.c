/* Reductions agree with a naive model, in every form, whatever the communicator, root, sizes and
 * datatype, and keep rank order for an operation that does not commute.
 * Ranks: 1 2 3 6 */
#include "reductions.h"

int main(void) {
    return run_trials(reduce, 150);
}
