#include "harness/report/renderers/html.h"

#include "harness/report/renderers/document.h"
#include "harness/report/renderers/escape.h"
#include "harness/report/renderers/gnuplot.h"
#include "harness/report/renderers/previous_report.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"
#include "harness/version.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { MAX_NAME_LENGTH = 72, MAX_OPEN_ROWS = 18, MAX_OPEN_FINDINGS = 7 };
static const size_t MAX_FILE_BYTES = (size_t)1 << 28;
static const char DOCUMENT_START[] = "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                                     "<meta name=\"generator\" content=\"mpimeter\">\n";

static const char STYLE_SHEET[] = {
#embed "page.css"
    , 0};

typedef struct {
    const Page *page;
    const char *directory;
    Strings names; /* of each block's files or anchor; "" for a block that has none or is left out */
    FILE *out;
} HtmlReport;

static const char *get_block_title(const Block *block) {
    if (block->figure)
        return figure_is_empty(block->figure) ? nullptr : block->figure->title;
    if (block->table)
        return table_count_rows(block->table) ? block->table->title : nullptr;
    return block->heading;
}

/* The file names in use, each with the last number that was appended to it. */
typedef struct {
    StringMap names;
    Sizes last_numbers;
} NameRegistry;

static void free_name_registry(NameRegistry *registry) {
    string_map_free(&registry->names);
    free(registry->last_numbers.items);
}

/* Adds a unique name, made only of letters, digits and dashes so that `title` cannot alter a path or a
 * command. */
static const char *register_file_name(NameRegistry *registry, const char *title) {
    char stem[MAX_NAME_LENGTH + 1];
    size_t length = 0;
    for (; *title && length < MAX_NAME_LENGTH; title++)
        if (isalnum((unsigned char)*title))
            stem[length++] = (char)tolower((unsigned char)*title);
        else if (length && stem[length - 1] != '-')
            stem[length++] = '-';
    stem[length - (length && stem[length - 1] == '-')] = '\0';
    const char *base_name = *stem ? stem : "untitled";
    size_t base_index = string_map_intern(&registry->names, base_name);
    while (registry->names.keys.count == registry->last_numbers.count) {
        AUTO_FREE char *name =
            text_format("%s-%" PRIu64, base_name, ++registry->last_numbers.items[base_index]);
        string_map_add(&registry->names, name);
    }
    PUSH(&registry->last_numbers, 1);
    return registry->names.keys.items[registry->names.keys.count - 1];
}

/* The longest of the page's command lines that `text` starts with, or nullptr. */
static const char *find_command_line(const Page *page, const char *text) {
    const char *longest = nullptr;
    EACH (line, &page->command_lines)
        if (text_starts_with(text, *line) && (!longest || strlen(*line) > strlen(longest)))
            longest = *line;
    return longest;
}

/* A new copy of `title` with each command line cut down to its program's base name. Arguments may be secret,
 * and file names reach listings, URLs and logs. */
static char *strip_program_arguments(const Page *page, const char *title) {
    Bytes stripped = {};
    while (*title) {
        const char *line = find_command_line(page, title);
        size_t size = line ? strcspn(line, " ") : 1;
        const char *slash = line ? memrchr(title, '/', size) : nullptr, *start = slash ? slash + 1 : title;
        bytes_append(&stripped, start, size - (size_t)(start - title));
        title += line ? strlen(line) : 1;
    }
    PUSH(&stripped, '\0');
    return stripped.items;
}

static Strings create_block_names(const Page *page) {
    Strings names = {};
    AUTO(free_name_registry) NameRegistry figures = {}, tables = {}, anchors = {};
    EACH (block, &page->blocks) {
        NameRegistry *registry = block->figure ? &figures : block->table ? &tables : &anchors;
        const char *title = get_block_title(block);
        AUTO_FREE char *stripped = title ? strip_program_arguments(page, title) : nullptr;
        strings_add(&names, stripped ? register_file_name(registry, stripped) : "");
    }
    return names;
}

static Status save_table(const Table *table, const char *directory, const char *name) {
    static const struct {
        Format format;
        const char *extension;
    } files[] = {{FORMAT_CSV, "csv"}, {FORMAT_MARKDOWN, "md"}, {FORMAT_LATEX, "tex"}};
    TRY(directory_create(directory));
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        AUTO_FREE char *path = text_format("%s/%s.%s", directory, name, files[i].extension);
        AtomicFile file;
        TRY(file_begin(path, &file));
        Page table_page = {.blocks = {&(Block){.table = (Table *)table}, 1, 1}};
        if (files[i].format == FORMAT_LATEX)
            page_print(&table_page, FORMAT_LATEX, false, file.stream);
        else
            table_write(table, files[i].format, file.stream);
        TRY(file_commit(&file));
    }
    return STATUS_OK;
}

/* Pairs of an extension and a label. */
static const char *const FIGURE_FILES[] = {"svg", "SVG",    "png", "PNG",  "pdf",  "PDF",
                                           "gp",  "script", "dat", "data", nullptr};
static const char *const TABLE_FILES[] = {"csv", "CSV", "md", "Markdown", "tex", "LaTeX", nullptr};

static Strings list_files(const HtmlReport *report) {
    Strings files = {};
    for (size_t i = 0; i < report->names.count; i++) {
        const Block *block = &report->page->blocks.items[i];
        if (!*report->names.items[i] || block->heading)
            continue;
        for (const char *const *kind = block->figure ? FIGURE_FILES : TABLE_FILES; *kind; kind += 2)
            strings_addf(&files, "%s/%s.%s", block->figure ? "figures" : "tables", report->names.items[i],
                         *kind);
    }
    return files;
}

static Status save_blocks(const HtmlReport *report, const char *figure_directory, Strings *figure_names) {
    AUTO_FREE char *table_directory = text_format("%s/tables", report->directory);
    for (size_t i = 0; i < report->names.count; i++) {
        const Block *block = &report->page->blocks.items[i];
        const char *name = report->names.items[i];
        if (*name && block->table)
            TRY(save_table(block->table, table_directory, name));
        if (*name && block->figure) {
            TRY(directory_create(figure_directory));
            TRY(gnuplot_save_figure(block->figure, figure_directory, name));
            strings_add(figure_names, name);
        }
    }
    return STATUS_OK;
}

static void write_links(FILE *out, const char *directory, const char *name, const char *const *links) {
    fputs("<span class=\"files\">", out);
    for (; *links; links += 2)
        fprintf(out, "<a href=\"%s/%s.%s\">%s</a> ", directory, name, links[0], links[1]);
    fputs("</span>", out);
}

/* As an image rather than inline, the SVG has its own id namespace and cannot run scripts. */
static void write_figure(const HtmlReport *report, const Figure *figure, const char *name) {
    AUTO_FREE char *path = text_format("%s/figures/%s.svg", report->directory, name), *svg = nullptr;
    FILE *out = report->out;
    fputs("<figure>", out);
    if (file_exists(path) && file_read(path, MAX_FILE_BYTES, &svg, nullptr) == STATUS_OK &&
        strstr(svg, "</svg>")) {
        escape_write_enclosed(out, ESCAPE_XML, "<img alt=\"", figure->title, "\" ");
        escape_write_enclosed(out, ESCAPE_URL, "src=\"data:image/svg+xml,", svg, "\">\n");
    } else {
        escape_write_enclosed(out, ESCAPE_XML, "<p>Not drawn: ", figure->title, "</p>\n");
    }
    fputs("<figcaption>", out);
    EACH (note, &figure->notes)
        escape_write_enclosed(out, ESCAPE_XML, "", *note, " ");
    write_links(out, "figures", name, FIGURE_FILES);
    fputs("</figcaption></figure>\n", out);
}

static void write_table(FILE *out, const Table *table, const char *name) {
    bool is_collapsed = table->detail || table_count_rows(table) > MAX_OPEN_ROWS;
    if (is_collapsed)
        escape_write_enclosed(out, ESCAPE_XML, "<details><summary>", table->title, "</summary>\n");
    table_write(table, FORMAT_HTML, out);
    write_links(out, "tables", name, TABLE_FILES);
    fputs(is_collapsed ? "</details>\n" : "\n", out);
}

static void write_list(FILE *out, const char *class, const char *title, const Strings *items) {
    if (!items->count)
        return;
    fprintf(out, "<section class=\"%s\"><h2>%s</h2><ul>\n", class, title);
    bool is_collapsed = items->count > MAX_OPEN_FINDINGS + 1;
    for (size_t i = 0; i < items->count; i++) {
        if (is_collapsed && i == MAX_OPEN_FINDINGS)
            fprintf(out, "</ul><details><summary>%zu more</summary><ul>\n", items->count - i);
        escape_write_enclosed(out, ESCAPE_XML, "<li>", items->items[i], "</li>\n");
    }
    fputs(is_collapsed ? "</ul></details></section>\n" : "</ul></section>\n", out);
}

static void write_heading(FILE *out, const char *start, const char *name, const char *text, const char *end) {
    fprintf(out, "%s%s", start, name);
    escape_write_enclosed(out, ESCAPE_XML, "\">", text, end);
}

static void write_blocks(const HtmlReport *report) {
    FILE *out = report->out;
    fputs("<nav>", out);
    for (size_t i = 0; i < report->names.count; i++)
        if (report->page->blocks.items[i].heading)
            write_heading(out, "<a href=\"#", report->names.items[i], report->page->blocks.items[i].heading,
                          "</a>\n");
    fputs("</nav>\n", out);
    bool among_figures = false;
    for (size_t i = 0; i < report->names.count; i++) {
        const Block *block = &report->page->blocks.items[i];
        const char *name = report->names.items[i];
        if (!*name && !block->paragraph)
            continue;
        if (among_figures != (block->figure != nullptr))
            fputs(among_figures ? "</div>\n" : "<div class=\"figures\">\n", out);
        among_figures = block->figure != nullptr;
        if (block->heading)
            write_heading(out, "<h2 id=\"", name, block->heading, "</h2>\n");
        else if (block->figure)
            write_figure(report, block->figure, name);
        else if (block->table)
            write_table(out, block->table, name);
        else
            escape_write_enclosed(out, ESCAPE_XML, "<p>", block->paragraph, "</p>\n");
    }
    fputs(among_figures ? "</div>\n" : "", out);
}

static void write_page(const HtmlReport *report) {
    const Page *page = report->page;
    FILE *out = report->out;
    fprintf(out, "%s<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
            DOCUMENT_START);
    escape_write_enclosed(out, ESCAPE_XML, "<title>", page->title, "</title>\n");
    fprintf(out, "<style>\n%s</style>\n</head>\n<body>\n", STYLE_SHEET);
    escape_write_enclosed(out, ESCAPE_XML, "<header><h1>", page->title, "</h1>");
    escape_write_enclosed(out, ESCAPE_XML, "<p>", page->subtitle ? page->subtitle : "",
                          "</p></header>\n<main>\n");
    write_list(out, "findings", "Findings", &page->findings);
    write_list(out, "warnings", "Warnings", &page->warnings);
    write_blocks(report);
    fputs("</main>\n<footer>Brackets and bands are 95% intervals. Written by mpimeter " MPIMETER_VERSION
          ".</footer>\n</body>\n</html>\n",
          out);
}

static Status check_index_replaceable(const char *index_path) {
    if (!file_exists(index_path))
        return STATUS_OK;
    AUTO_FREE char *text = nullptr;
    TRY(file_read(index_path, MAX_FILE_BYTES, &text, nullptr));
    if (*text && !text_starts_with(text, DOCUMENT_START))
        return FAILURE(STATUS_BAD_INPUT, "%s is not an mpimeter report, so it stays; choose another --out",
                       index_path);
    return STATUS_OK;
}

static Status save_contents(HtmlReport *report, const char *index_path) {
    AUTO_FREE char *figure_directory = text_format("%s/figures", report->directory);
    AUTO(strings_free) Strings figure_names = {};
    TRY(save_blocks(report, figure_directory, &figure_names));
    Status render_status = gnuplot_render_figures(figure_directory, &figure_names);
    AtomicFile file;
    TRY(file_begin(index_path, &file));
    report->out = file.stream;
    write_page(report);
    TRY(file_commit(&file));
    return render_status;
}

Status html_save_page(const Page *page, const char *directory) {
    AUTO(strings_free) Strings names = create_block_names(page);
    HtmlReport report = {page, directory, names, nullptr};
    AUTO_FREE char *index_path = text_format("%s/index.html", directory);
    AUTO(strings_free) Strings files = list_files(&report);
    TRY(directory_create(directory));
    TRY(check_index_replaceable(index_path));
    TRY(previous_report_clear_files(directory, &files));
    Status save_status = save_contents(&report, index_path);
    Status record_status = previous_report_record_files(directory, &files);
    return save_status ? save_status : record_status;
}
