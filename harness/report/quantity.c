#include "harness/report/quantity.h"

#include "harness/util/text.h"

#include <stdio.h>
#include <string.h>

const char *unit_get_symbol(Unit unit) {
    return unit == UNIT_SECONDS ? "s" : unit == UNIT_BYTES ? "B" : unit == UNIT_RATE ? "B/s" : "";
}

Unit unit_parse_symbol(const char *symbol) {
    for (Unit unit = UNIT_NONE; unit <= UNIT_PERCENT; unit++)
        if (text_equals(unit_get_symbol(unit), symbol))
            return unit;
    return UNIT_NONE;
}

Formatted format_quantity(double value, Unit unit) {
    Formatted out = format_number(value);
    if (unit == UNIT_SECONDS)
        return value == 0 ? (Formatted){"0 s"} : format_seconds(value);
    if (unit == UNIT_RATE)
        return format_rate(value);
    /* A fractional size is an estimate, and gets three significant digits like any other. */
    if (unit == UNIT_BYTES && value != floor(value) && value >= 0x1p10 && value < 0x1p20) {
        snprintf(out.text, sizeof out.text, "%.24s KiB", format_number(value / 0x1p10).text);
        return out;
    }
    if (unit == UNIT_BYTES && value >= 0 && value < 0x1p63)
        return format_bytes((uint64_t)round(value));
    if (unit == UNIT_COUNT)
        snprintf(out.text, sizeof out.text, "%.12g", value);
    if (unit == UNIT_RATIO && value >= 0.1 && value < 1000)
        snprintf(out.text, sizeof out.text, "%.2f×", value);
    else if (unit == UNIT_RATIO)
        snprintf(out.text, sizeof out.text, "%.24s×", format_number(value).text);
    if (unit == UNIT_PERCENT)
        snprintf(out.text, sizeof out.text, "%.*f%%", fabs(value) < 0.9995, 100 * value);
    return out;
}

static char *find_suffix(Formatted *number) {
    return number->text + strspn(number->text, "0123456789.e+-");
}

FormattedEstimate format_interval(Estimate estimate, Unit unit) {
    FormattedEstimate out = {""};
    if (!estimate_has_interval(estimate) || estimate.low == estimate.high)
        return out;
    Formatted value = format_quantity(estimate.value, unit), low = format_quantity(estimate.low, unit),
              high = format_quantity(estimate.high, unit);
    if (text_equals(find_suffix(&low), find_suffix(&value)) &&
        text_equals(find_suffix(&high), find_suffix(&value)))
        *find_suffix(&low) = *find_suffix(&high) = '\0';
    snprintf(out.text, sizeof out.text, "[%s, %s]", low.text, high.text);
    return out;
}

FormattedEstimate format_estimate(Estimate estimate, Unit unit) {
    FormattedEstimate out, interval = format_interval(estimate, unit);
    snprintf(out.text, sizeof out.text, "%s%s%.84s", format_quantity(estimate.value, unit).text,
             *interval.text ? " " : "", interval.text);
    return out;
}
