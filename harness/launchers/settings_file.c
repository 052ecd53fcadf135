#include "harness/launchers/settings_file.h"

#include "harness/util/files.h"
#include "harness/util/scope.h"

static constexpr size_t MAX_FILE_BYTES = 1 << 20;

void settings_file_read(const char *directory, const char *name, const char *prefix, Strings *settings) {
    if (!directory)
        return;
    AUTO_FREE char *path = text_format("%s%s", directory, name);
    AUTO_FREE char *text = nullptr;
    if (!file_exists(path) || file_read(path, MAX_FILE_BYTES, &text, nullptr))
        return;
    AUTO(strings_free) Strings lines = strings_split(text, "\r\n");
    for (size_t i = lines.count; i--;) {
        char *value = lines.items[i], *key = text_trim(strsep(&value, "="));
        if (value && *key && !key[strcspn(key, "#/ \t-")] && (*prefix || text_starts_with(key, "UCX_")))
            strings_addf(settings, "%s%s=%s", prefix, key, text_trim(value));
    }
}
