/* Stored runs, through the analysis, the gate and every output format. The input is the lines of several
 * runs: a header starts the next one. */
#include "harness/storage/json.h"
#include "harness/storage/run_reader.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/outputs.h"

#include <string.h>

static Status add_run(Runs *runs, Bytes *events, Bytes *launches) {
    char *name = text_format("%zu", runs->count), *directory = scratch_create_directory(name);
    for (int i = 0; i < 2; i++) {
        Bytes *lines = i ? launches : events;
        char *file = text_format("%s/%s.jsonl", name, i ? "launches" : "run");
        free(scratch_write_file(file, lines->items, lines->count));
        lines->count = 0;
        free(file);
    }
    Status status = runs_append_run(runs, directory);
    free(directory);
    free(name);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = copy_to_string(data, size);
    Bytes events = {}, launches = {};
    Runs runs = {};
    Status status = STATUS_OK;
    for (char *rest = text, *line; !status && (line = strsep(&rest, "\n"));) {
        bool header = strstr(line, "\"format\"");
        if (header && events.count)
            status = add_run(&runs, &events, &launches);
        Bytes *file = header || strstr(line, "\"event\"") ? &events : &launches;
        bytes_append(file, line, strlen(line));
        bytes_append(file, "\n", rest != nullptr);
    }
    status = status ? status : add_run(&runs, &events, &launches);
    require_success_or_input_error(status);
    if (!status) {
        outputs_check_reports(&runs, size);
        outputs_check_verdicts(&runs, size);
    }
    runs_free(&runs);
    free(events.items);
    free(launches.items);
    free(text);
    return 0;
}

/* Changing bytes nearly always breaks the JSON, so max_size mutations change one value in it. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size) __attribute__((weak));
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

static const char EDGE_CASE_VALUES[] =
    "[null, true, [], {}, [[]], [\"a\", \"a\"], [1e200, \"B\"], [-1, \"s\"], [0, \"\"], 0, -1, 1, 2, 3, 1024,"
    " 1048576, 9223372036854775807, 1e308, -1e308, 5e-324, 2e-30, 1e30, 0.5, \"\", \"serial\", \"kernel\", "
    "\"pair\","
    " \"group\", \"simulated\", \"published\", \"contradicted\", \"oversubscribed\", \"weak=0\", "
    "\"0-99999999999\","
    " \"=<script>\\\\write18`'\\\"%s_&\\n\\u001b[1m\\u0301\\u4e2d\"]";

typedef struct {
    json_t *parent;
    const char *name; /* nullptr in an array */
    size_t index;
    json_t *value;
} Node;

typedef VECTOR(Node) Nodes;

static void list_nodes(json_t *parent, Nodes *nodes) {
    Node node = {.parent = parent};
    json_array_foreach (parent, node.index, node.value) {
        PUSH(nodes, node);
        list_nodes(node.value, nodes);
    }
    json_object_foreach (parent, node.name, node.value) {
        PUSH(nodes, node);
        list_nodes(node.value, nodes);
    }
}

static json_t *generate_replacement(const json_t *value, const json_t *other_value, unsigned *seed) {
    static json_t *edge_cases;
    edge_cases = edge_cases ? edge_cases : json_loads(EDGE_CASE_VALUES, 0, nullptr);
    int strategy = rand_r(seed) % 4;
    double factor = (double)(1 + rand_r(seed) % 16) / 4;
    if (strategy < 2 && json_is_real(value))
        return json_real(json_real_value(value) * factor);
    if (strategy < 2 && json_is_integer(value))
        return json_integer((json_int_t)((double)(json_integer_value(value) % (1LL << 60)) * factor));
    return json_deep_copy(
        strategy == 2 ? other_value
                      : json_array_get(edge_cases, (size_t)rand_r(seed) % json_array_size(edge_cases)));
}

static void replace_node(const Node *node, json_t *value) {
    if (node->name && value)
        json_object_set_new(node->parent, node->name, value);
    else if (node->name)
        json_object_del(node->parent, node->name);
    else if (value)
        json_array_set_new(node->parent, node->index, value);
    else
        json_array_remove(node->parent, node->index);
}

static void mutate_lines(json_t *lines, unsigned *seed) {
    Nodes nodes = {};
    list_nodes(lines, &nodes);
    REQUIRE(nodes.count);
    const Node *node = &nodes.items[(size_t)rand_r(seed) % nodes.count],
               *other = &nodes.items[(size_t)rand_r(seed) % nodes.count];
    json_t *value = generate_replacement(node->value, other->value, seed);
    size_t line = (size_t)rand_r(seed) % json_array_size(lines), i;
    int strategy = rand_r(seed) % 8;
    if (strategy == 0) {
        json_array_insert_new(lines, line, json_deep_copy(json_array_get(lines, line)));
    } else if (strategy == 1 && other->name) {
        json_object_set_new(node->parent, other->name, json_deep_copy(other->value));
    } else if (strategy < 4 && node->name) {
        char *name = text_copy(node->name);
        json_t *launch, *point;
        json_array_foreach (lines, line, launch) {
            json_object_update_existing_new(launch, json_pack("{sO*}", name, value));
            json_array_foreach (json_object_get(launch, "points"), i, point)
                json_object_update_existing_new(point, json_pack("{so*}", name, json_deep_copy(value)));
        }
        free(name);
    } else {
        replace_node(node, strategy == 4 ? nullptr : json_incref(value));
    }
    json_decref(value);
    free(nodes.items);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    json_t *lines = json_array(), *line;
    char *text = copy_to_string(data, size);
    for (char *rest = text, *piece; (piece = strsep(&rest, "\n"));)
        json_array_append_new(lines, json_loads(piece, 0, nullptr));
    Bytes changed = {};
    size_t i;
    if (json_array_size(lines) && rand_r(&seed) % 8) {
        mutate_lines(lines, &seed);
        json_array_foreach (lines, i, line)
            json_append_line(&changed, line);
    }
    if (changed.count && changed.count <= max_size)
        memcpy(data, changed.items, size = changed.count);
    else
        size = LLVMFuzzerMutate(data, size, max_size);
    json_decref(lines);
    free(changed.items);
    free(text);
    return size;
}
