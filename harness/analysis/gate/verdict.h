/* The result of a gate. It is not a Status: a gate that finds a regression has succeeded. */
#pragma once

/* From the best to the worst. */
typedef enum { GATE_PASS, GATE_UNDECIDED, GATE_REGRESSION } GateVerdict;

static inline GateVerdict verdict_select_worse(GateVerdict a, GateVerdict b) {
    return a > b ? a : b;
}
