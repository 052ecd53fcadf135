#include "harness/analysis/analysis.h"
#include "harness/analysis/calibration.h"
#include "harness/cli/command.h"
#include "harness/cli/output_checks.h"
#include "harness/storage/run_reader.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"
#include "harness/util/units.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

static const Option options[] = {{"out", "FILE", "the platform to write, ending in .xml"},
                                 {"fabric", "FABRIC", "which curve, if the runs have several fabrics"},
                                 {"variant", "VARIANT", "which curve, if they have several variants"},
                                 {"label", "TEXT", "which curve, if they have several labels"},
                                 {"nodes", "N", "hosts in the platform (default: 16)"},
                                 {"cores", "N", "cores of each host (default: 48)"},
                                 {}};

/* Latency dominates smaller messages, so they do not determine the link's bandwidth. */
static constexpr double MIN_LARGE_MESSAGE_BYTES = 65536;

typedef VECTOR(CurvePoint) Curve;

static const char HEADER[] =
    "<?xml version=\"1.0\"?>\n<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
    "<!-- Calibrated on a ping-pong curve. A message crosses two links, so each has half the latency. -->\n";
static const char DIGEST_PREFIX[] = "<!-- Written by mpimeter, digest ";
static constexpr size_t MAX_PLATFORM_BYTES = 64 << 20;

static bool matches_option(const Arguments *arguments, const char *option, const char *value) {
    const char *requested = arguments_get_value(arguments, option);
    return !requested || text_equals(requested, value);
}

static Status read_curve(const Analysis *analysis, const Arguments *arguments, Curve *curve,
                         const char **source) {
    const PointKey *first = nullptr;
    EACH (summary, &analysis->summaries) {
        const PointKey *key = &summary->key;
        if (!text_equals(summary->time_name, "latency") || summary->kind != KIND_PAIR || !summary->launches ||
            !matches_option(arguments, "fabric", key->fabric) ||
            !matches_option(arguments, "variant", key->variant) ||
            !matches_option(arguments, "label", key->label))
            continue;
        first = first ? first : key;
        if (point_key_find_differences(first, key) & ~(unsigned)KEY_BYTES)
            return FAILURE(
                STATUS_BAD_INPUT,
                "there are several ping-pong curves (%s on '%s', %s on '%s'); choose one with --fabric, "
                "--variant or --label",
                first->variant, first->fabric, key->variant, key->fabric);
        PUSH(curve, (CurvePoint){(double)key->bytes, summary->time.value});
    }
    if (!first || curve->count < 2 || curve->items[curve->count - 1].bytes < MIN_LARGE_MESSAGE_BYTES)
        return FAILURE(STATUS_BAD_INPUT,
                       "a platform needs a ping-pong curve from small messages to 64K or more; "
                       "run or import one, and check --fabric, --variant and --label");
    *source = first->source;
    return STATUS_OK;
}

/* SMPI uses a range's factor for sizes above its bound, so each bound is one less than its first size. */
static void write_factors(FILE *out, const Calibration *calibration, bool latency) {
    fprintf(out, "    <prop id=\"smpi/%s-factor\" value=\"", latency ? "lat" : "bw");
    EACH (segment, &calibration->segments)
        fprintf(out, "%s%.0f:%.6g", segment->bytes > 0 ? ";" : "",
                segment->bytes > 0 ? segment->bytes - 1 : 0,
                latency ? segment->latency_factor : segment->bandwidth_factor);
    fputs("\"/>\n", out);
}

static char *format_platform_element(const Curve *curve, int64_t node_count, int64_t core_count) {
    char *element;
    size_t size = BUFSIZ;
    FILE *out = open_memstream(&element, &size);
    if (!out)
        memory_fail_allocation(size);
    Calibration calibration = calibrate_curve(curve->items, curve->count);
    fputs("<platform version=\"4.1\">\n  <config>\n", out);
    write_factors(out, &calibration, false);
    write_factors(out, &calibration, true);
    fprintf(out,
            "  </config>\n  <cluster id=\"nodes\" prefix=\"node-\" suffix=\"\" radical=\"1-%d\" core=\"%d\" "
            "speed=\"1Gf\"\n"
            "           bw=\"%.6gBps\" lat=\"%.6gs\" sharing_policy=\"SPLITDUPLEX\" loopback_bw=\"%.6gBps\" "
            "loopback_lat=\"%.6gs\"/>\n"
            "</platform>\n",
            (int)node_count, (int)core_count, calibration.bandwidth, calibration.latency / 2,
            calibration.bandwidth, calibration.latency);
    free(calibration.segments.items);
    if (ferror(out) || fclose(out) != 0)
        memory_fail_allocation(size);
    return element;
}

/* The digest lets a later call tell whether the file was edited. */
static char *format_document(const char *element) {
    return text_format("%s%s%016" PRIx64 " -->\n%s", HEADER, DIGEST_PREFIX,
                       (uint64_t)XXH3_64bits(element, strlen(element)), element);
}

/* A platform of release 0.2.0 has the header and no digest. */
static bool is_unedited_platform(const char *text) {
    if (!text_starts_with(text, HEADER))
        return false;
    const char *element = strstr(text, "<platform");
    AUTO_FREE char *expected = format_document(element ? element : "");
    return element == text + strlen(HEADER) || text_equals(text, expected);
}

static Status check_output_is_replaceable(const char *path) {
    if (!file_exists(path) || file_is_pipe(path))
        return STATUS_OK;
    AUTO_FREE char *text = nullptr;
    size_t size;
    TRY(file_read(path, MAX_PLATFORM_BYTES, &text, &size));
    if (size && !is_unedited_platform(text))
        return FAILURE(
            STATUS_BAD_INPUT,
            "--out %s was edited, or not written by `mpimeter platform`; remove it or name another file",
            path);
    return STATUS_OK;
}

static Status write_platform(const char *path, const Curve *curve, int64_t node_count, int64_t core_count) {
    TRY(check_output_is_replaceable(path));
    AtomicFile file;
    TRY(file_begin(path, &file));
    AUTO_FREE char *element = format_platform_element(curve, node_count, core_count);
    AUTO_FREE char *document = format_document(element);
    fputs(document, file.stream);
    return file_commit(&file);
}

static Status run_platform_command(const Arguments *arguments) {
    const char *out = arguments_get_value(arguments, "out"),
               *nodes_text = arguments_get_value(arguments, "nodes"),
               *cores_text = arguments_get_value(arguments, "cores"), *source = nullptr;
    if (!arguments->operands.count || !out || !text_ends_with(out, ".xml"))
        return FAILURE(STATUS_BAD_INPUT, "name a run and a platform: mpimeter platform RUN --out FILE.xml");
    TRY(output_check_not_run_file("--out", out));
    int64_t node_count, core_count;
    TRY(parse_integer("--nodes", nodes_text ? nodes_text : "16", 2, 65536, &node_count));
    TRY(parse_integer("--cores", cores_text ? cores_text : "48", 1, 4096, &core_count));
    AUTO(runs_free) Runs runs = {};
    TRY(runs_read(&runs, &arguments->operands));
    AUTO(analysis_free) Analysis analysis = analysis_create(&runs, (AnalysisOptions){});
    AUTO_FREE Curve curve = {};
    TRY(read_curve(&analysis, arguments, &curve, &source));
    TRY(write_platform(out, &curve, node_count, core_count));
    log_message("calibrated on %zu %s sizes; use it with --fabric sim:%s", curve.count, source, out);
    return STATUS_OK;
}

const Command platform_command = {.name = "platform",
                                  .operands = "RUN... --out FILE.xml",
                                  .summary = "Make a simulated network from a measured or imported ping-pong",
                                  .options = (const Option *const[]){options, nullptr},
                                  .examples =
                                      "mpimeter platform results/new-network --fabric ib --out ib.xml\n"
                                      "mpimeter run trigrams --fabric sim:ib.xml --ranks 1:64",
                                  .run = run_platform_command};
