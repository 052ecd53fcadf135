/* The user's private key, which never enters a run: MPIMETER_SECRET_KEY, or else a random one that the first
 * use stores in $XDG_STATE_HOME/mpimeter/key. Any thread may call these. */
#pragma once

#include "harness/util/memory.h"

#include <stdint.h>

/* A keyed BLAKE2b digest. Without the key, a guess of `data` cannot be tested against it. */
uint64_t user_key_compute_digest(const void *data, size_t size);
/* Authenticated encryption (crypto_secretbox) with a random nonce. The caller frees the items. */
Bytes user_key_encrypt_bytes(const char *plaintext, size_t size);
/* The plaintext, with a NUL after it; empty if the ciphertext is damaged or was made with another key. */
Bytes user_key_decrypt_bytes(const char *ciphertext, size_t size);
