#include "harness/system/verification.h"

/* A kernel only estimates its payload, so a transport is excluded only below this fraction of it. */
static constexpr double MIN_PAYLOAD_FRACTION = 0.5;

/* IPoIB increments the port's counter too, on Omni-Path as well. */
static double subtract_ipoib_bytes(AdapterKind kind, double sent, const Traffic *traffic) {
    return kind == ADAPTER_IB || kind == ADAPTER_OTHER_RDMA ? sent - traffic->bytes_by_kind[ADAPTER_IPOIB]
                                                            : sent;
}

/* Whether the selected adapters sent `min_bytes`, and more than any others. Otherwise the count may be other
 * traffic, such as a file system's, while the payload went elsewhere. */
static bool has_sent_payload(AdapterKind expected, double min_bytes, const Traffic *traffic) {
    double selected_bytes = subtract_ipoib_bytes(expected, traffic->selected_bytes, traffic);
    for (AdapterKind kind = ADAPTER_TCP; kind < ADAPTER_KINDS; kind++)
        if (subtract_ipoib_bytes(kind, traffic->bytes_by_kind[kind], traffic) -
                (kind == expected ? selected_bytes : 0) >=
            selected_bytes)
            return false;
    return selected_bytes >= min_bytes;
}

const char *verification_detect_transport(const Traffic *traffic) {
    const char *transport = nullptr;
    int candidate_count = 0;
    for (AdapterKind kind = ADAPTER_LOOPBACK; kind < ADAPTER_KINDS; kind++) {
        double sent = subtract_ipoib_bytes(kind, traffic->bytes_by_kind[kind], traffic);
        /* Sockets use loopback within one host, whichever interface they name, and only there. */
        bool is_eligible = adapter_is_port(kind) || (kind == ADAPTER_LOOPBACK) == (traffic->host_count == 1);
        if (!is_eligible || sent < MIN_PAYLOAD_FRACTION * traffic->payload)
            continue;
        candidate_count++;
        if (sent >= traffic->payload)
            transport = adapter_kind_names[kind == ADAPTER_LOOPBACK ? ADAPTER_TCP : kind];
    }
    if (!candidate_count && traffic->host_count == 1 && !traffic->unknown_count)
        return "shm";
    return candidate_count == 1 && traffic->payload > 0 ? transport : nullptr;
}

/* Ranks of one host communicate through loopback, or inside the adapter, which may not count that. */
static Verification evaluate_shared_hosts(AdapterKind kind, const Traffic *traffic) {
    double payload = traffic->payload, loopback = traffic->bytes_by_kind[ADAPTER_LOOPBACK];
    if (adapter_is_port(kind))
        return has_sent_payload(kind, payload, traffic) ? VERIFICATION_VERIFIED : VERIFICATION_UNVERIFIED;
    if (traffic->host_count > 1)
        return has_sent_payload(kind, payload / traffic->rank_count, traffic) &&
                       traffic->selected_bytes + loopback >= payload
                   ? VERIFICATION_VERIFIED
                   : VERIFICATION_UNVERIFIED;
    if (loopback >= payload)
        return kind == ADAPTER_TCP ? VERIFICATION_VERIFIED : VERIFICATION_UNVERIFIED;
    return loopback < MIN_PAYLOAD_FRACTION * payload && !traffic->unknown_selected_count
               ? VERIFICATION_CONTRADICTED
               : VERIFICATION_UNVERIFIED;
}

/* With no selected adapter, all other transports must be excluded. Shared memory has no counter, so within
 * one host it never is. */
static Verification evaluate_by_exclusion(const char *expected_transport, const Traffic *traffic) {
    const char *transport = verification_detect_transport(traffic);
    bool is_verified = traffic->host_count == 1
                           ? text_equals(transport, "shm")
                           : text_equals(expected_transport, "auto") && transport && !traffic->unknown_count;
    return is_verified ? VERIFICATION_VERIFIED : VERIFICATION_UNVERIFIED;
}

bool verification_is_network_fraction_known(const Traffic *traffic) {
    return traffic->host_count > 1 &&
           (traffic->kernel_count == 0 || traffic->rank_count == traffic->host_count);
}

Verification verification_evaluate(const char *expected_transport, const Traffic *traffic) {
    if (traffic->payload <= 0)
        return VERIFICATION_UNVERIFIED;
    AdapterKind kind = adapter_parse_kind(expected_transport);
    if (kind == ADAPTER_KINDS)
        return evaluate_by_exclusion(expected_transport, traffic);
    if (!verification_is_network_fraction_known(traffic))
        return evaluate_shared_hosts(kind, traffic);
    if (has_sent_payload(kind, traffic->payload, traffic))
        return VERIFICATION_VERIFIED;
    bool is_below_threshold =
        traffic->selected_bytes + traffic->selected_margin < MIN_PAYLOAD_FRACTION * traffic->payload;
    return is_below_threshold && !traffic->unknown_selected_count ? VERIFICATION_CONTRADICTED
                                                                  : VERIFICATION_UNVERIFIED;
}

bool verification_is_incomplete(const char *expected_transport, const Traffic *traffic) {
    return adapter_parse_kind(expected_transport) != ADAPTER_KINDS &&
           verification_is_network_fraction_known(traffic) && !traffic->unknown_selected_count &&
           traffic->selected_bytes < traffic->payload;
}

TrafficEvidence verification_create_evidence(const char *expected_transport, const Traffic *traffic) {
    const char *detected = verification_detect_transport(traffic);
    bool is_counted =
        adapter_parse_kind(expected_transport) != ADAPTER_KINDS && !traffic->unknown_selected_count;
    TrafficEvidence evidence = {.verdict = verification_evaluate(expected_transport, traffic),
                                .payload = (int64_t)traffic->payload,
                                .counted = is_counted ? (int64_t)traffic->selected_bytes : -1,
                                .detected_transport = detected ? detected : ""};
    if (evidence.verdict == VERIFICATION_VERIFIED && adapters_get_sysfs_override())
        evidence.verdict = VERIFICATION_UNVERIFIED;
    for (int kind = 0; kind < ADAPTER_KINDS; kind++)
        if (traffic->bytes_by_kind[kind] > 0)
            PUSH(&evidence.sent,
                 (SentBytes){adapter_kind_names[kind], (int64_t)traffic->bytes_by_kind[kind]});
    return evidence;
}
