#include "harness/report/renderers/format.h"

#include "harness/util/text.h"

Format format_parse_name(const char *name) {
    static const char *const names[] = {"table", "csv", "json", "markdown", "latex"};
    for (Format format = FORMAT_CSV; format < COUNT_OF(names); format++)
        if (text_equals(name, names[format]))
            return format;
    return FORMAT_TERMINAL;
}
