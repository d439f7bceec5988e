/* MPI_Dims_create. It searches the ways to write a number as a product of factors that never
 * increase, for the one whose largest and smallest are closest. Of two that tie, it takes
 * the one with the larger small factors, as MPICH does. */
#include <string.h>

#include "comm/shape.h"

enum {
    MAX_DIVISORS = 1600, /* no int has more */
    MAX_FACTORS = 31,    /* no int has so many prime factors: any further factors are 1 */
};

struct search {
    int divisors[MAX_DIVISORS]; /* ascending */
    int divisor_count;
    int largest_prime;
    int length;
    int factors[MAX_FACTORS], best[MAX_FACTORS];
    int best_spread;
};

static void add_divisors(struct search *search, int number) {
    int count = 0;
    for (int divisor = 1; (int64_t)divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            search->divisors[count++] = divisor;
    for (int small = count - 1; small >= 0; small--)
        if (number / search->divisors[small] != search->divisors[small])
            search->divisors[count++] = number / search->divisors[small];
    search->divisor_count = count;
    for (int i = 1; i < count; i++)
        for (; number % search->divisors[i] == 0; number /= search->divisors[i])
            search->largest_prime = search->divisors[i];
}

static bool power_exceeds(int base, int exponent, int limit) {
    int64_t power = 1;
    for (int i = 0; i < exponent && power <= limit; i++)
        power *= base;
    return power > limit;
}

static bool beats_best(const struct search *search) {
    int position = search->length - 1;
    int spread = search->factors[0] - search->factors[position];
    if (spread != search->best_spread)
        return spread < search->best_spread;
    while (position > 0 && search->factors[position] == search->best[position])
        position--;
    return search->factors[position] > search->best[position];
}

/* Whether count more factors with this product could all be large enough to match the best. */
static bool could_match(const struct search *search, int product, int count) {
    int needed = search->factors[0] - search->best_spread;
    return needed <= 1 || !power_exceeds(needed, count, product);
}

/* Chooses the factors from position on, each at most ceiling, so that their product is rest. */
static void choose(struct search *search, int position, int rest, int ceiling) {
    int count = search->length - position;
    if (count == 0) {
        if (beats_best(search)) {
            search->best_spread = search->factors[0] - ceiling;
            memcpy(search->best, search->factors, sizeof search->best);
        }
        return;
    }
    for (int i = 0; i < search->divisor_count && search->divisors[i] <= ceiling; i++) {
        int factor = search->divisors[i];
        if (rest % factor != 0 || !power_exceeds(factor, count, rest - 1) ||
            (position == 0 && factor < search->largest_prime))
            continue;
        search->factors[position] = factor;
        if (!could_match(search, rest / factor, count - 1))
            return;
        choose(search, position + 1, rest / factor, factor);
    }
}

static void fill_zeros(int *sizes, int dimensions, int zeros, int product) {
    struct search search = {.length = zeros < MAX_FACTORS ? zeros : MAX_FACTORS,
                            .best_spread = INT32_MAX};
    add_divisors(&search, product);
    choose(&search, 0, product, product);
    for (int i = 0, next = 0; i < dimensions; i++)
        if (sizes[i] == 0)
            sizes[i] = next < search.length ? search.best[next++] : 1;
}

enum error dims_create(int nodes, int dimensions, int *sizes) {
    if (nodes <= 0 || dimensions < 0)
        return error_set(ERROR_DIMS, "pass a number of ranks, and the number of entries in dims",
                         "there is no grid of %d nodes in %d dimensions", nodes, dimensions);
    enum error error = shape_check_array("dims", sizes, dimensions);
    if (error)
        return error;
    int rest = nodes;
    int zeros = 0;
    for (int i = 0; i < dimensions; i++) {
        if (sizes[i] == 0)
            zeros++;
        else if (sizes[i] > 0 && rest % sizes[i] == 0)
            rest /= sizes[i];
        else
            return error_set(
                ERROR_DIMS, "set the entries that MPI should choose to 0",
                "dims[%d] is %d, which no grid of %d nodes with the sizes before it has", i,
                sizes[i], nodes);
    }
    if (zeros > 0)
        fill_zeros(sizes, dimensions, zeros, rest);
    else if (rest != 1)
        return error_set(ERROR_DIMS, "set the entries that MPI should choose to 0",
                         "the sizes in dims make a grid of %d nodes, not of %d", nodes / rest,
                         nodes);
    return ERROR_NONE;
}
