#include "apps/dataframe/ops/apply.h"
#include "apps/lib/text/characters.h"

#include <utf8proc.h>

enum { DOTTED_CAPITAL_I = 0x130, RUN = 256 };

/* Returns whether it was all ASCII. */
static bool lowercase_ascii(char *out, const char *text, size_t size) {
    uint8_t seen = 0;
#pragma omp simd reduction(| : seen)
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = (uint8_t)text[i];
        seen |= byte;
        out[i] = (char)(byte + ((uint8_t)(byte - 'A') < 26 ? 'a' - 'A' : 0));
    }
    return seen < 0x80;
}

/* Bytes that are not UTF-8 stay as they are. The result is at most twice as long. */
static char *lowercase_unicode(char *out, const char *text, size_t size) {
    for (size_t index = 0; index < size;) {
        int32_t code = 0;
        size_t length = text[index] & 0x80 ? character_decode(text + index, size - index, &code) : 0;
        if (!length) {
            *out++ = (char)(text[index] >= 'A' && text[index] <= 'Z' ? text[index] + 'a' - 'A' : text[index]);
        } else if (code == CAPITAL_SIGMA) {
            Fold sigma = fold_sigma(text, index, size);
            out = mempcpy(out, &sigma, fold_get_size(sigma));
        } else if (code == DOTTED_CAPITAL_I) {
            out = mempcpy(out, "i\u0307", 3);
        } else {
            out += utf8proc_encode_char(utf8proc_tolower(code), (uint8_t *)out);
        }
        index += length ? length : 1;
    }
    return out;
}

static void put_lowercase_values(mmf_output *output, const mmf_array *values, Bytes *buffer) {
    for (size_t i = 0; i < values->length; i++) {
        mmf_value value = array_get_value(values, i);
        if (value.type == MMF_STRING) {
            RESERVE(buffer, 2 * value.size);
            if (!lowercase_ascii(buffer->items, value.text, value.size))
                value.size =
                    (size_t)(lowercase_unicode(buffer->items, value.text, value.size) - buffer->items);
            value.text = buffer->items;
        }
        mmf_put(output, value);
    }
}

/* Lowercasing keeps the length of ASCII, so a whole run is converted in one loop. */
static void put_lowercase_run(mmf_output *output, const mmf_array *run, Bytes *buffer) {
    uint64_t offsets[RUN + 1];
    for (size_t i = 0; i <= run->length; i++)
        offsets[i] = run->offsets[i] - run->offsets[0];
    RESERVE(buffer, offsets[run->length]);
    mmf_array lowered = mmf_texts(buffer->items, offsets, run->length);
    lowered.types = run->types;
    if (lowercase_ascii(buffer->items, run->bytes + run->offsets[0], offsets[run->length]))
        mmf_put_all(output, &lowered);
    else
        put_lowercase_values(output, run, buffer);
}

const char *mmf_lowercase(const mmf_array *values, mmf_value label, mmf_output *output, void *context) {
    (void)label, (void)context;
    Bytes buffer = {};
    if (type_is_numeric(values->type) || !values->length) {
        mmf_put_all(output, values);
    } else if (values->type == MMF_STRING && values->offsets) {
        for (size_t start = 0; start < values->length; start += RUN) {
            size_t end = values->length - start < RUN ? values->length : start + RUN;
            mmf_array run = array_slice(*values, (IndexRange){start, end});
            put_lowercase_run(output, &run, &buffer);
            if (!start && !type_is_numeric(output->column->type)) {
                column_reserve(output->column, values->length);
                column_reserve_bytes(output->column, values->offsets[values->length] - values->offsets[end]);
            }
        }
    } else {
        put_lowercase_values(output, values, &buffer);
    }
    free(buffer.items);
    return nullptr;
}
