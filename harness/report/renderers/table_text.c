#include "harness/report/renderers/table_text.h"

#include "harness/report/renderers/escape.h"
#include "harness/report/text_layout.h"
#include "harness/util/scope.h"

#include <string.h>
#include <unistd.h>

enum { TERMINAL_WIDTH = 100, MAX_PADDED_WIDTH = 48, LATEX_ROWS_PER_PAGE = 30 };

/* A cell or a heading, in the three parts that it is shown in. */
typedef struct {
    const char *text;
    FormattedEstimate interval;
    char marks[64];
    Tone tone;
} GridCell;

typedef struct {
    bool numeric, intervals;
    size_t text, tail, total; /* widths: of the values, of what follows them, and of the column */
} Layout;

/* Row 0 holds the headings. */
typedef struct {
    const Table *table;
    size_t rows, columns;
    GridCell *cells;
    Layout *layouts;
} Grid;

static GridCell *get_cell(const Grid *grid, size_t row, size_t column) {
    return &grid->cells[row * grid->columns + column];
}

static void set_marks(GridCell *shown, uint32_t footnotes) {
    char *end = shown->marks;
    for (int i = 0; footnotes >> i; i++)
        if (footnotes >> i & 1)
            end += sprintf(end, "%s%c", end > shown->marks ? "," : "", 'a' + i);
}

static size_t get_max_width(size_t a, size_t b) {
    return a > b ? a : b;
}

static size_t measure_tail(const GridCell *shown) {
    return (*shown->interval.text ? 1 + text_measure_width(shown->interval.text) : 0) +
           (*shown->marks ? 3 + strlen(shown->marks) : 0);
}

/* A footnote that a whole column carries moves up to its heading. */
static void fill_column(Grid *grid, size_t column) {
    const Cell *first = grid->table->cells.items;
    uint32_t common_footnotes = UINT32_MAX, all_footnotes = 0;
    for (size_t row = 1; row < grid->rows; row++) {
        const Cell *cell = &first[(row - 1) * grid->columns + column];
        common_footnotes &= *cell->text ? cell->footnotes : UINT32_MAX;
        all_footnotes |= cell->footnotes;
    }
    Layout *layout = &grid->layouts[column];
    size_t min_width = SIZE_MAX;
    for (size_t row = 1; row < grid->rows; row++) {
        const Cell *cell = &first[(row - 1) * grid->columns + column];
        GridCell *shown = get_cell(grid, row, column);
        *shown = (GridCell){cell->text, format_interval(cell->number, cell->unit), .tone = cell->tone};
        if (grid->table->hide_intervals)
            *shown->interval.text = '\0';
        set_marks(shown, cell->footnotes & ~common_footnotes);
        layout->numeric |= estimate_is_defined(cell->number);
        layout->intervals |= *shown->interval.text != '\0';
        if (text_measure_width(cell->text) <= MAX_PADDED_WIDTH)
            layout->text = get_max_width(layout->text, text_measure_width(cell->text));
        layout->tail = get_max_width(layout->tail, measure_tail(shown));
        min_width = text_measure_width(cell->text) < min_width ? text_measure_width(cell->text) : min_width;
    }
    /* Where every cell is too wide to pad to, the heading must still be as wide as the narrowest. */
    if (grid->rows > 1)
        layout->text = get_max_width(layout->text, min_width);
    GridCell *heading = get_cell(grid, 0, column);
    heading->text = grid->table->columns.items[column];
    set_marks(heading, common_footnotes & all_footnotes);
    layout->total =
        get_max_width(layout->text + layout->tail, text_measure_width(heading->text) + measure_tail(heading));
}

/* Calls `write` for each footnote, with its letter, and then for each note, with "". */
static void write_notes(const Table *table, FILE *out, void (*write)(FILE *, const char *, const char *)) {
    for (size_t i = 0; i < table->footnotes.count; i++)
        write(out, (char[]){'(', (char)('a' + i), ')', ' ', '\0'}, table->footnotes.items[i]);
    EACH (note, &table->notes.keys)
        write(out, "", *note);
}

/* Writes text in an ANSI style such as "1" (bold), if `out` is a terminal with colour enabled. */
static void write_styled_text(FILE *out, const char *style, const char *text) {
    bool colour =
        *style && *text && !getenv("NO_COLOR") && !text_equals(getenv("TERM"), "dumb") && isatty(fileno(out));
    if (colour)
        fprintf(out, "\033[%sm", style);
    escape_write_enclosed(out, ESCAPE_TERMINAL, "", text, colour ? "\033[0m" : "");
}

void terminal_write_paragraph(FILE *out, const char *style, const char *lead, const char *text) {
    AUTO_FREE char *wrapped = text_wrap(text, TERMINAL_WIDTH - text_measure_width(lead));
    char *rest = wrapped;
    fputs(lead, out);
    while (rest) {
        write_styled_text(out, style, strsep(&rest, "\n"));
        fprintf(out, "\n%*s", rest ? (int)text_measure_width(lead) : 0, "");
    }
}

static void write_terminal_note(FILE *out, const char *letter, const char *text) {
    AUTO_FREE char *lead = text_format("  %s", letter);
    terminal_write_paragraph(out, "2", lead, text);
}

/* Spaces are deferred in *pending_spaces, so that no line has trailing ones. */
static void write_terminal_part(FILE *out, size_t *pending_spaces, const char *style, const char *text) {
    if (!*text)
        return;
    fprintf(out, "%*s", (int)*pending_spaces, "");
    write_styled_text(out, style, text);
    *pending_spaces = 0;
}

static void write_terminal_row(const Grid *grid, size_t row, FILE *out) {
    static const char *const tones[] = {"", "32", "33", "1;31"};
    size_t pending_spaces = 2;
    for (size_t column = 0; column < grid->columns; column++) {
        const GridCell *shown = get_cell(grid, row, column);
        const Layout *layout = &grid->layouts[column];
        size_t width = text_measure_width(shown->text), used = width + measure_tail(shown);
        size_t slack = get_max_width(layout->total, used) - used, before = 0;
        if (layout->numeric)
            before = get_max_width(layout->total - layout->tail, width) - width;
        before = before < slack ? before : slack;
        pending_spaces += before;
        write_terminal_part(out, &pending_spaces, row ? tones[shown->tone] : "36", shown->text);
        pending_spaces += *shown->interval.text != '\0';
        write_terminal_part(out, &pending_spaces, "2", shown->interval.text);
        if (*shown->marks) {
            write_terminal_part(out, &pending_spaces, "", " (");
            write_styled_text(out, "33", shown->marks);
            fputc(')', out);
        }
        pending_spaces += slack - before + 3;
    }
    fputc('\n', out);
}

static void write_terminal_table(const Grid *grid, FILE *out) {
    if (*grid->table->title)
        terminal_write_paragraph(out, "1", "", grid->table->title);
    for (size_t row = 0; row < grid->rows; row++)
        write_terminal_row(grid, row, out);
    write_notes(grid->table, out, write_terminal_note);
}

static void write_markdown_note(FILE *out, const char *letter, const char *text) {
    fprintf(out, "\n%s", letter);
    escape_write_enclosed(out, ESCAPE_MARKDOWN, "", text, "\n");
}

static void write_markdown_table(const Grid *grid, FILE *out) {
    if (*grid->table->title)
        escape_write_enclosed(out, ESCAPE_MARKDOWN, "### ", grid->table->title, "\n\n");
    for (size_t row = 0; row < grid->rows; row++) {
        for (size_t column = 0; column < grid->columns; column++) {
            const GridCell *shown = get_cell(grid, row, column);
            escape_write_enclosed(out, ESCAPE_MARKDOWN, "| ", shown->text, " ");
            if (*shown->interval.text)
                fprintf(out, "%s ", shown->interval.text);
            if (*shown->marks)
                fprintf(out, "<sup>%s</sup> ", shown->marks);
        }
        fputs("|\n", out);
        for (size_t column = 0; row == 0 && column < grid->columns; column++)
            fprintf(out, "|%s%s", grid->layouts[column].numeric ? "--:" : "---",
                    column + 1 == grid->columns ? "|\n" : "");
    }
    write_notes(grid->table, out, write_markdown_note);
}

static void write_latex_note(FILE *out, const char *letter, const char *text) {
    fprintf(out, "{\\footnotesize %s", letter);
    escape_write_enclosed(out, ESCAPE_LATEX, "", text, "\\par}\n");
}

static void write_latex_row(const Grid *grid, size_t row, FILE *out) {
    for (size_t column = 0; column < grid->columns; column++) {
        const GridCell *shown = get_cell(grid, row, column);
        escape_write_enclosed(out, ESCAPE_LATEX, column ? " & " : "", shown->text, "");
        if (*shown->interval.text)
            escape_write_enclosed(out, ESCAPE_LATEX, " {\\scriptsize ", shown->interval.text, "}");
        if (*shown->marks)
            fprintf(out, "\\textsuperscript{%s}", shown->marks);
    }
    fputs(" \\\\\n", out);
}

/* A tabular cannot break across pages, so a long table becomes several. */
static void write_latex_table(const Grid *grid, FILE *out) {
    escape_write_enclosed(out, ESCAPE_LATEX, "\\begin{center}\\small\n\\textbf{", grid->table->title,
                          "}\\par\\nopagebreak\\smallskip\n");
    size_t row = 1;
    do {
        fputs("\\begin{tabular}{", out);
        for (size_t column = 0; column < grid->columns; column++)
            fputc(grid->layouts[column].numeric ? 'r' : 'l', out);
        fputs("}\n\\hline\n", out);
        write_latex_row(grid, 0, out);
        fputs("\\hline\n", out);
        for (size_t end = row + LATEX_ROWS_PER_PAGE; row < end && row < grid->rows; row++)
            write_latex_row(grid, row, out);
        fputs("\\hline\n\\end{tabular}\\par\\smallskip\n", out);
    } while (row < grid->rows);
    write_notes(grid->table, out, write_latex_note);
    fputs("\\end{center}\n", out);
}

static void write_html_note(FILE *out, const char *letter, const char *text) {
    fprintf(out, "<p class=\"note\">%s", letter);
    escape_write_enclosed(out, ESCAPE_XML, "", text, "</p>\n");
}

static void write_html_table(const Grid *grid, FILE *out) {
    static const char *const tones[] = {"", " good", " warning", " bad"};
    escape_write_enclosed(out, ESCAPE_XML, "<div class=\"table\"><table>\n<caption>", grid->table->title,
                          "</caption>\n");
    for (size_t row = 0; row < grid->rows; row++) {
        fputs("<tr>", out);
        for (size_t column = 0; column < grid->columns; column++) {
            const GridCell *shown = get_cell(grid, row, column);
            const Layout *layout = &grid->layouts[column];
            fprintf(out, "<%s class=\"%s%s\"%s>", row ? "td" : "th", layout->numeric ? "number" : "text",
                    tones[shown->tone], !row && layout->intervals ? " colspan=\"2\"" : "");
            escape_write_text(out, ESCAPE_XML, shown->text);
            if (*shown->marks)
                fprintf(out, "<sup>%s</sup>", shown->marks);
            fputs(row ? "</td>" : "</th>", out);
            if (row && layout->intervals)
                fprintf(out, "<td class=\"interval\">%s</td>", shown->interval.text);
        }
        fputs("</tr>\n", out);
    }
    fputs("</table></div>\n", out);
    write_notes(grid->table, out, write_html_note);
}

void table_write_text(const Table *table, Format format, FILE *out) {
    Grid grid = {table, table_count_rows(table) + 1, table->columns.count, nullptr, nullptr};
    grid.cells = memory_allocate(grid.rows * grid.columns, sizeof *grid.cells);
    grid.layouts = memory_allocate(grid.columns, sizeof *grid.layouts);
    for (size_t column = 0; column < grid.columns; column++)
        fill_column(&grid, column);
    if (format == FORMAT_MARKDOWN)
        write_markdown_table(&grid, out);
    else if (format == FORMAT_LATEX)
        write_latex_table(&grid, out);
    else if (format == FORMAT_HTML)
        write_html_table(&grid, out);
    else
        write_terminal_table(&grid, out);
    free(grid.cells);
    free(grid.layouts);
}
