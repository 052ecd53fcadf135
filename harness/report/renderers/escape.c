#include "harness/report/renderers/escape.h"

#include "harness/report/text_layout.h"

#include <ctype.h>
#include <string.h>
#include <utf8proc.h>

static void write_code_point(FILE *out, CodePoint code) {
    utf8proc_uint8_t bytes[4];
    fwrite(bytes, 1, (size_t)utf8proc_encode_char(code, bytes), out);
}

static bool is_in_set(CodePoint code, const char *ascii) {
    return code < 128 && strchr(ascii, code);
}

typedef struct {
    CodePoint code;
    const char *text;
} Replacement;

static const char *find_replacement(CodePoint code, const Replacement *replacements) {
    while (replacements->code && replacements->code != code)
        replacements++;
    return replacements->text;
}

/* clang-format off */
static const Replacement XML[] = {
    {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&#39;"}, {0}};
static const Replacement LATEX[] = {
    {'\\', "\\textbackslash{}"}, {'~', "\\textasciitilde{}"}, {'^', "\\textasciicircum{}"},
    {'<', "$<$"}, {'>', "$>$"}, {'|', "$|$"}, {'"', "\\texttt{\\char34}"}, {'`', "{`}"}, {'[', "{[}"},
    {']', "{]}"}, {'*', "{*}"}, {'-', "-{}"}, {U'µ', "$\\mu$"}, {U'×', "$\\times$"}, {U'÷', "$\\div$"},
    {U'α', "$\\alpha$"}, {U'β', "$\\beta$"}, {U'≤', "$\\leq$"}, {U'≥', "$\\geq$"}, {U'±', "$\\pm$"},
    {U'→', "$\\rightarrow$"}, {U'·', "$\\cdot$"}, {U'−', "$-$"}, {U'–', "--"}, {U'—', "---"},
    {U'…', "\\dots{}"}, {U'“', "``"}, {U'”', "''"}, {U'‘', "`"}, {U'’', "'"}, {U'ß', "\\ss{}"},
    {U'ø', "\\o{}"}, {U'Ø', "\\O{}"}, {U'æ', "\\ae{}"}, {U'Æ', "\\AE{}"}, {U'ł', "\\l{}"},
    {U'Ł', "\\L{}"}, {0}};
static const Replacement LATEX_ACCENTS[] = {
    {0x300, "`"}, {0x301, "'"}, {0x302, "^"}, {0x303, "~"}, {0x304, "="}, {0x306, "u"}, {0x307, "."},
    {0x308, "\""}, {0x30A, "r"}, {0x30B, "H"}, {0x30C, "v"}, {0x327, "c"}, {0}};
/* clang-format on */

/* pdflatex stops at a character that its fonts lack, so those are given by number. */
static void write_latex_character(FILE *out, CodePoint code) {
    const char *replacement = find_replacement(code, LATEX);
    CodePoint parts[4];
    bool is_accented_letter =
        code >= 128 &&
        utf8proc_decompose_char(code, parts, COUNT_OF(parts), UTF8PROC_DECOMPOSE, nullptr) == 2 &&
        parts[0] < 128 && isalpha(parts[0]);
    const char *accent = is_accented_letter ? find_replacement(parts[1], LATEX_ACCENTS) : nullptr;
    if (replacement)
        fputs(replacement, out);
    else if (code < 128)
        fprintf(out, "%s%c", is_in_set(code, "#$%&_{}") ? "\\" : "", code);
    else if (accent)
        fprintf(out, "\\%s{%c}", accent, parts[0]);
    else
        fprintf(out, "{[}U+%04X{]}", (unsigned)code);
}

static void write_escaped_character(FILE *out, Escape language, CodePoint code) {
    if (language == ESCAPE_LATEX) {
        write_latex_character(out, code);
        return;
    }
    const char *entity = language == ESCAPE_XML ? find_replacement(code, XML) : nullptr;
    if (entity) {
        fputs(entity, out);
        return;
    }
    if (language == ESCAPE_MARKDOWN && is_in_set(code, "\\`*_[]<>|&~#$"))
        fputc('\\', out);
    if (language == ESCAPE_CSV && code == '"')
        fputc('"', out);
    write_code_point(out, code);
}

/* gnuplot copies "]]>" and "&#x" into an SVG as they are, where they are markup. */
static bool is_svg_markup_end(const char *start, const char *at) {
    return at - start >= 2 && (text_starts_with(at - 2, "]]>") || text_starts_with(at - 2, "&#x"));
}

/* Backticks run commands inside double quotes, and single quotes cannot hold every text. So all but plain
 * characters go in octal, and so does a digit that would lengthen the escape before it. */
static void write_gnuplot_string(FILE *out, const char *text) {
    fputc('"', out);
    const char *start = text;
    for (bool after_escape = false; *text;) {
        if (is_svg_markup_end(start, text))
            fputc(' ', out);
        bool line_feed = *text == '\n';
        CodePoint code = text_read_code_point(&text);
        bool plain = code >= 128 || isalpha(code) || is_in_set(code, " .,:()/=+-_") ||
                     (isdigit(code) && !after_escape);
        if (line_feed)
            fputs("\\n", out);
        else if (plain)
            write_code_point(out, code);
        else
            fprintf(out, "\\%03o", (unsigned)code);
        after_escape = !plain;
    }
    fputc('"', out);
}

static void write_url(FILE *out, const char *text) {
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        if (*byte < ' ' || *byte > '~' || strchr("%#\"&<>", *byte))
            fprintf(out, "%%%02X", *byte);
        else
            fputc(*byte, out);
}

static void write_characters(FILE *out, Escape language, const char *text) {
    while (*text)
        write_escaped_character(out, language, text_read_code_point(&text));
}

static void write_csv_field(FILE *out, const char *text) {
    const char *quote = strpbrk(text, ",\";") ? "\"" : "", *first = text + strspn(text, " \t\r\n");
    fprintf(out, "%s%s", quote, *first && strchr("=+-@", *first) ? "'" : "");
    write_characters(out, ESCAPE_CSV, text);
    fputs(quote, out);
}

void escape_write_text(FILE *out, Escape language, const char *text) {
    if (language == ESCAPE_GNUPLOT)
        write_gnuplot_string(out, text);
    else if (language == ESCAPE_URL)
        write_url(out, text);
    else if (language == ESCAPE_CSV)
        write_csv_field(out, text);
    else
        write_characters(out, language, text);
}

void escape_write_enclosed(FILE *out, Escape language, const char *before, const char *text,
                           const char *after) {
    fputs(before, out);
    escape_write_text(out, language, text);
    fputs(after, out);
}
