/* Collectives that move data agree with a naive model, in every form, whatever the communicator,
 * root, sizes and each process's layouts.
 * Ranks: 1 2 3 6 */
#include "movement.h"

int main(void) {
    return run_trials(move, 100);
}
