/* The profile's summary for a terminal. Its length does not depend on the number of ranks. */
#include <inttypes.h>

#include "base/numbers.h"
#include "tool/profile.h"

enum { MAX_ROWS = 15 };

struct figure {
    char text[24];
};

/* Three digits, and the largest unit that leaves a whole number. */
static struct figure scaled(double value, const char *const units[static 4]) {
    struct figure figure;
    int unit = 0;
    for (; unit < 3 && value >= 999.5; unit++)
        value /= 1000;
    int decimals = !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", decimals, value, units[unit]);
    return figure;
}

static struct figure duration(int64_t time) {
    return scaled((double)time, (const char *const[]){"ns", "us", "ms", "s"});
}

static struct figure amount(int64_t bytes) {
    return bytes ? scaled((double)bytes, (const char *const[]){"B", "kB", "MB", "GB"})
                 : (struct figure){"-"};
}

static double percent(int64_t part, int64_t whole) {
    return whole > 0 ? 100.0 * (double)part / (double)whole : 0;
}

static void print_call(const struct profile *profile, const struct profile_call *call,
                       int64_t total, FILE *output) {
    int least = 0, most = 0;
    for (int rank = 1; rank < profile->size; rank++) {
        least = call->times[rank] < call->times[least] ? rank : least;
        most = call->times[rank] > call->times[most] ? rank : most;
    }
    fprintf(output, "  %-24s %11" PRId64 " %5.1f%% %9s %9s %9s %7d %9s\n", call->name, call->count,
            percent(call->time, total), duration(call->time / profile->size).text,
            duration(call->times[least]).text, duration(call->times[most]).text, most,
            amount(call->bytes).text);
}

static int64_t work_of(const struct profile *profile, int rank) {
    return max64(profile->ranks[rank].elapsed - profile->ranks[rank].time, 0);
}

static void print_imbalance(const struct profile *profile, FILE *output) {
    int least = 0, most = 0;
    int64_t total = 0;
    for (int rank = 0; rank < profile->size; rank++) {
        total += work_of(profile, rank);
        least = work_of(profile, rank) < work_of(profile, least) ? rank : least;
        most = work_of(profile, rank) > work_of(profile, most) ? rank : most;
    }
    int64_t mean = total / profile->size;
    fprintf(output,
            "\n  Imbalance: %.0f%%. Outside MPI, rank %d spent %s, the mean rank %s, and rank %d "
            "%s.\n",
            percent(work_of(profile, most) - mean, mean), most,
            duration(work_of(profile, most)).text, duration(mean).text, least,
            duration(work_of(profile, least)).text);
}

void profile_print(const struct profile *profile, FILE *output) {
    int64_t longest = 0, elapsed = 0, time = 0;
    for (int rank = 0; rank < profile->size; rank++) {
        longest = max64(longest, profile->ranks[rank].elapsed);
        elapsed += profile->ranks[rank].elapsed;
        time += profile->ranks[rank].time;
    }
    fprintf(output, "muster: profile of %d rank%s over %s, %.1f%% of it in MPI.\n\n", profile->size,
            profile->size == 1 ? "" : "s", duration(longest).text, percent(time, elapsed));
    fprintf(output, "  %-24s %11s %6s %9s %9s %9s %7s %9s\n", "Call", "Calls", "Of MPI", "Mean",
            "Least", "Most", "On rank", "Sent");
    for (int i = 0; i < profile->call_count && i < MAX_ROWS; i++)
        print_call(profile, &profile->calls[i], time, output);
    if (profile->call_count > MAX_ROWS)
        fprintf(output, "  and %d more, which took less\n", profile->call_count - MAX_ROWS);
    if (profile->size > 1)
        print_imbalance(profile, output);
}
