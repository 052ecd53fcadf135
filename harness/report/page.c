#include "harness/report/page.h"

#include <ctype.h>

void page_free(Page *page) {
    EACH (block, &page->blocks) {
        table_free(block->table);
        figure_free(block->figure);
    }
    EACH (memory, &page->allocations)
        free(*memory);
    free(page->blocks.items);
    free(page->allocations.items);
    strings_free(&page->warnings);
    strings_free(&page->findings);
    strings_free(&page->minor_findings);
    strings_free(&page->command_lines);
    *page = (Page){};
}

void *page_retain_memory(Page *page, void *memory) {
    PUSH(&page->allocations, memory);
    return memory;
}

const char *page_format_text(Page *page, const char *format, ...) {
    return page_retain_memory(page, TEXT_FROM_ARGUMENTS(format));
}

const char *page_join_strings(Page *page, Strings *list, const char *separator) {
    const char *text = page_retain_memory(page, strings_join(list, separator));
    strings_free(list);
    return text;
}

void page_add_heading(Page *page, const char *format, ...) {
    PUSH(&page->blocks, (Block){.heading = page_retain_memory(page, TEXT_FROM_ARGUMENTS(format))});
}

void page_add_paragraph(Page *page, const char *format, ...) {
    PUSH(&page->blocks, (Block){.paragraph = page_retain_memory(page, TEXT_FROM_ARGUMENTS(format))});
}

Table *page_add_table(Page *page, const char *title) {
    Table *table = table_create(title);
    PUSH(&page->blocks, (Block){.table = table});
    return table;
}

Figure *page_add_figure(Page *page, FigureKind kind, const char *title, Axis x, Axis y) {
    Figure *figure = figure_create(kind, title, x, y);
    PUSH(&page->blocks, (Block){.figure = figure});
    return figure;
}

const char *page_capitalize_text(Page *page, const char *text) {
    return *text ? page_format_text(page, "%c%s", toupper((unsigned char)*text), text + 1) : text;
}
