#include "harness/worker/arguments.h"

#include "harness/bench.h"
#include "harness/util/scope.h"

const char *worker_get_argument(const WorkerContext *context, const char *name, const char *fallback) {
    size_t length = strlen(name);
    for (char **argument = context->arguments; argument && *argument; argument++)
        if (text_starts_with(*argument, name) && (*argument)[length] == '=')
            return *argument + length + 1;
    return fallback;
}

double worker_get_number_argument(const WorkerContext *context, const char *name, double fallback) {
    const char *text = worker_get_argument(context, name, nullptr);
    return text ? strtod(text, nullptr) : fallback;
}

const char *bench_text(const BenchParam *param) {
    AUTO_FREE char *name = text_format("param.%s", param->name);
    return worker_get_argument(worker_get_context(), name, param->initial);
}

double bench_number(const BenchParam *param) {
    const char *text = bench_text(param);
    return text ? strtod(text, nullptr) : 0;
}
