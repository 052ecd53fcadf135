/* Loops that the compiler does not vectorize. All require AVX-512. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* If `out` is cache-line aligned, divides whole cache lines and returns the number of quotients. `fill`
 * replaces a NaN in one operand. The stores are non-temporal, so call cells_fence_stores afterwards. */
size_t cells_divide_avx512(double *out, const double *dividends, const double *divisors, size_t count,
                           double fill);
void cells_fence_stores(void);
/* Packs a mask into bits, and returns how many are set. */
size_t cells_pack_mask_avx512(uint64_t *bits, const bool *mask, size_t count);
/* Copies the cells whose bit is set. `kept` is the number of set bits. */
void cells_filter_avx512(int64_t *out, size_t kept, const int64_t *cells, const uint64_t *bits);
