/* NetPIPE 3 writes no header. Its np.out rows are "BYTES MBPS SECONDS", and its progress lines are
 * "BYTES bytes N times --> MBPS Mbps in USEC usec". A megabit is 2^20 bits, and the time is half a round
 * trip. A row is recognized by the agreement of its rate and time. */
#include "harness/importers/importer.h"
#include "harness/util/scope.h"

#include <math.h>

static constexpr double BYTES_IN_MEGABIT = 1048576.0 / 8;

static bool read_columns(const Strings *words, uint64_t *bytes, PrintedNumber *rate, PrintedNumber *time) {
    char *const *word = words->items;
    if (words->count == 3)
        return log_parse_integer(word[0], bytes) && log_parse_number(word[1], rate) &&
               log_parse_number(word[2], time);
    if (words->count != 10 || !text_equals(word[6], "Mbps") || !text_equals(word[9], "usec") ||
        !log_parse_integer(word[0], bytes) || !log_parse_number(word[5], rate) ||
        !log_parse_number(word[8], time))
        return false;
    *time = (PrintedNumber){time->value / 1e6, time->step / 1e6};
    return true;
}

/* Both columns are rounded, so the time comes from the one with more digits. */
static bool reconcile_columns(uint64_t bytes, PrintedNumber rate, PrintedNumber *time) {
    if (!(rate.value > 0) || rate.step == 1 || time->step > 1e-6)
        return false;
    double seconds = (double)bytes / (rate.value * BYTES_IN_MEGABIT);
    PrintedNumber derived = {seconds, seconds * rate.step / rate.value};
    if (fabs(derived.value - time->value) > derived.step + time->step)
        return false;
    if (derived.step < time->step)
        *time = derived;
    return true;
}

static void read_tables(Log *log) {
    LaunchRecord *launch = nullptr;
    AUTO(strings_free) Strings skipped = {};
    for (size_t i = 0; i < log->lines.count; i++) {
        AUTO(strings_free) Strings words = strings_split(log->lines.items[i], " \t");
        uint64_t bytes;
        PrintedNumber rate, time;
        bool has_row_format = read_columns(&words, &bytes, &rate, &time);
        if (has_row_format && reconcile_columns(bytes, rate, &time)) {
            if (!log_continues_table(launch, bytes))
                launch = log_begin_launch(log, i, PING_PONG, "netpipe");
            log_extend_table(log, i);
            import_add_time(launch, bytes, time.value, time.step);
        } else if (has_row_format)
            strings_addf(&skipped, "%s, line %zu: skipped, as its rate and time disagree", log->path, i + 1);
    }
    if (launch)
        strings_extend(&log->import->notes, &skipped);
}

const Importer netpipe_importer = {.description = "NetPIPE", .read_tables = read_tables};
