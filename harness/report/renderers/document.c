#include "harness/report/renderers/document.h"

#include "harness/report/renderers/escape.h"
#include "harness/report/renderers/json.h"
#include "harness/report/renderers/table_csv.h"
#include "harness/report/renderers/table_text.h"

void table_write(const Table *table, Format format, FILE *out) {
    if (format == FORMAT_CSV)
        table_write_csv(table, out);
    else if (format == FORMAT_JSON)
        table_write_json(table, out);
    else
        table_write_text(table, format, out);
}

/* \@nodocument is \relax once a document has begun. */
static const char LATEX_START[] =
    "% This file compiles alone, and under \\input in a document.\n"
    "\\expandafter\\ifx\\csname @nodocument\\endcsname\\relax\n"
    "  \\def\\mpimeterbegin{}\\def\\mpimeterend{}\n"
    "\\else\n"
    "  \\def\\mpimeterbegin{\\documentclass{article}\\usepackage[landscape,margin=15mm]{geometry}"
    "\\begin{document}}\n"
    "  \\def\\mpimeterend{\\mbox{}\\end{document}}\n"
    "\\fi\n"
    "\\mpimeterbegin\n";

static void print_paragraph(Format format, const char *text, FILE *out) {
    if (format == FORMAT_TERMINAL)
        terminal_write_paragraph(out, "", "", text);
    else
        escape_write_enclosed(out, format == FORMAT_LATEX ? ESCAPE_LATEX : ESCAPE_MARKDOWN, "", text, "\n");
    fputc('\n', out);
}

static void print_list(Format format, const char *title, const char *style, const Strings *items, FILE *out) {
    if (!items->count)
        return;
    if (format == FORMAT_TERMINAL)
        terminal_write_paragraph(out, style, "", title);
    else
        fprintf(out, format == FORMAT_LATEX ? "\\subsection*{%s}\n\\begin{itemize}\n" : "## %s\n\n", title);
    EACH (item, items)
        if (format == FORMAT_TERMINAL)
            terminal_write_paragraph(out, "", "  - ", *item);
        else if (format == FORMAT_LATEX)
            escape_write_enclosed(out, ESCAPE_LATEX, "\\item ", *item, "\n");
        else
            escape_write_enclosed(out, ESCAPE_MARKDOWN, "- ", *item, "\n");
    fputs(format == FORMAT_LATEX ? "\\end{itemize}\n\n" : "\n", out);
}

static void print_summary(const Page *page, Format format, FILE *out) {
    print_list(format, "Findings", "1", &page->findings, out);
    print_list(format, "Warnings", "1;33", &page->warnings, out);
}

void page_print(const Page *page, Format format, bool brief, FILE *out) {
    if (format == FORMAT_LATEX)
        fputs(LATEX_START, out);
    /* On a terminal the last lines are the ones in view. */
    if (format != FORMAT_TERMINAL)
        print_summary(page, format, out);
    EACH (block, &page->blocks) {
        if (brief && page->brief_block_count && block == page->blocks.items + page->brief_block_count)
            break;
        if (block->heading && format == FORMAT_MARKDOWN)
            escape_write_enclosed(out, ESCAPE_MARKDOWN, "## ", block->heading, "\n\n");
        if (block->paragraph && !brief)
            print_paragraph(format, block->paragraph, out);
        if (block->table && table_count_rows(block->table) && !(brief && block->table->detail)) {
            table_write(block->table, format, out);
            fputc('\n', out);
        }
    }
    if (format == FORMAT_TERMINAL)
        print_summary(page, format, out);
    if (format == FORMAT_LATEX)
        fputs("\\mpimeterend\n", out);
}
