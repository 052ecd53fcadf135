#include "harness/report/renderers/verdict_junit.h"

#include "harness/report/gate/labels.h"
#include "harness/report/renderers/escape.h"
#include "harness/util/scope.h"

typedef struct {
    const char *group, *name;
    GateVerdict verdict;
    Strings details; /* the first is the message */
} TestCase;

typedef VECTOR(TestCase) TestCases;

static void add_case(TestCases *cases, const char *group, const char *name, GateVerdict verdict,
                     const char *detail) {
    PUSH(cases, (TestCase){group, name, verdict, {}});
    strings_add(&cases->items[cases->count - 1].details, detail);
}

/* One case for each curve, so that its name stays the same from run to run. */
static void add_curves(Page *arena, const Comparison *comparison, TestCases *cases) {
    size_t *case_numbers = page_retain_memory(
        arena, memory_allocate(comparison->matched.candidate.count + 1, sizeof *case_numbers));
    EACH (finding, &comparison->findings) {
        const PointKey *key = &finding->span.key;
        size_t *case_number = &case_numbers[finding->curve];
        if (*case_number && finding->outcome > OUTCOME_NOISY)
            continue;
        const char *detail = page_format_text(arena, "%s: %s", outcome_get_name(finding->outcome),
                                              finding_format_sentence(arena, finding));
        if (*case_number) {
            strings_add(&cases->items[*case_number - 1].details, detail);
            continue;
        }
        bool is_kernel = point_is_kernel(&comparison->matched.candidate.items[finding->curve]);
        add_case(cases, key->benchmark,
                 is_kernel ? span_format_name(arena, &finding->span) : curve_format_name(arena, key),
                 outcome_get_verdict(finding->outcome), detail);
        *case_number = cases->count;
    }
}

static TestCases collect_cases(Page *arena, const Comparison *comparison) {
    TestCases cases = {};
    add_curves(arena, comparison, &cases);
    EACH (gap, &comparison->gaps)
        add_case(
            &cases, gap->span.key.benchmark,
            page_format_text(arena, "%s: %s", span_format_name(arena, &gap->span), gap_get_name(gap->kind)),
            GATE_UNDECIDED, gap->reason);
    EACH (check, &comparison->checks) {
        const char *subject = check->span.count ? span_format_name(arena, &check->span) : "nothing";
        add_case(&cases, "limits", page_format_text(arena, "%s: %s", check->limit->text, subject),
                 limit_result_get_verdict(check->result), limit_check_format_sentence(arena, check));
    }
    if (comparison->lacks_hosts)
        add_case(&cases, "run", "hosts", GATE_UNDECIDED, comparison_describe_unmeasured(arena, comparison));
    GateVerdict worst = GATE_PASS;
    EACH (test, &cases)
        worst = verdict_select_worse(worst, test->verdict);
    if (comparison->is_incomplete || (comparison->verdict && !worst))
        add_case(&cases, "run", "complete", GATE_UNDECIDED,
                 comparison->is_incomplete ? "the candidate is incomplete" : "there was nothing to compare");
    return cases;
}

static void write_case(const TestCase *test, FILE *out) {
    escape_write_enclosed(out, ESCAPE_XML, "    <testcase classname=\"mpimeter.", test->group, "\"");
    escape_write_enclosed(out, ESCAPE_XML, " name=\"", test->name, test->verdict ? "\">\n" : "\"/>\n");
    if (!test->verdict)
        return;
    const char *element = test->verdict == GATE_REGRESSION ? "failure" : "error";
    fprintf(out, "      <%s type=\"%s\"", element, verdict_get_name(test->verdict));
    escape_write_enclosed(out, ESCAPE_XML, " message=\"", test->details.items[0], "\">");
    EACH (detail, &test->details)
        escape_write_enclosed(out, ESCAPE_XML, "", *detail, "\n");
    fprintf(out, "</%s>\n    </testcase>\n", element);
}

/* Frees `cases`. */
static void write_suite(Page *arena, TestCases cases, const Strings *output, FILE *out) {
    size_t failure_count = 0, error_count = 0;
    EACH (test, &cases) {
        failure_count += test->verdict == GATE_REGRESSION;
        error_count += test->verdict == GATE_UNDECIDED;
    }
    const char *counts = page_format_text(arena, "tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"", cases.count,
                                          failure_count, error_count);
    fprintf(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  <testsuite name=\"mpimeter\" %s>\n",
        counts, counts);
    EACH (test, &cases) {
        write_case(test, out);
        strings_free(&test->details);
    }
    fputs("    <system-out>", out);
    EACH (line, output)
        escape_write_enclosed(out, ESCAPE_XML, "", *line, "\n");
    fputs("</system-out>\n  </testsuite>\n</testsuites>\n", out);
    free(cases.items);
}

void verdict_write_junit(const Comparison *comparison, FILE *out) {
    AUTO(page_free) Page arena = {};
    AUTO(strings_free) Strings output = {};
    comparison_describe_scope(&arena, comparison, &output);
    EACH (change, &comparison->changes)
        strings_addf(&output, "%s changed from %s to %s", change->name, change->before, change->after);
    write_suite(&arena, collect_cases(&arena, comparison), &output, out);
}

void verdict_write_junit_message(bool is_error, const char *message, FILE *out) {
    AUTO(page_free) Page arena = {};
    TestCases cases = {};
    AUTO(strings_free) Strings output = {};
    add_case(&cases, "run", is_error ? "complete" : "stored as the baseline, without a comparison",
             is_error ? GATE_UNDECIDED : GATE_PASS, message);
    strings_add(&output, message);
    write_suite(&arena, cases, &output, out);
}
