#include "harness/credentials/user_key.h"

#include "harness/util/files.h"
#include "harness/util/scope.h"

#include <endian.h>
#include <errno.h>
#include <pthread.h>
#include <sodium.h>

static constexpr size_t MAX_KEY_FILE_BYTES = 4096;
static unsigned char digest_key[crypto_generichash_KEYBYTES], cipher_key[crypto_secretbox_KEYBYTES];
static pthread_once_t keys_loaded = PTHREAD_ONCE_INIT;

/* mkstemp gives mode 0600. Of several processes that start together, link() lets the first one win. */
static void create_key_file(const char *directory, const char *path, const char *key) {
    AUTO_FREE char *temporary = text_format("%s-XXXXXX", path);
    int file = directory_create(directory) ? -1 : mkstemp(temporary);
    if (file >= 0) {
        bool written = file_write_all(file, key, strlen(key));
        if (close(file) == 0 && written && link(temporary, path) != 0 && errno != EEXIST)
            (void)rename(temporary, path); /* the file system has no hard links */
        unlink(temporary);
    }
}

static char *read_key_text(void) {
    const char *given = getenv("MPIMETER_SECRET_KEY"), *state = getenv("XDG_STATE_HOME"),
               *home = getenv("HOME");
    if (given && *given)
        return text_copy(given);
    AUTO_FREE char *directory = state && *state
                                    ? text_format("%s/mpimeter", state)
                                    : text_format("%s/.local/state/mpimeter", home ? home : "/nonexistent"),
                   *path = text_format("%s/key", directory), *stored = nullptr;
    unsigned char random[crypto_kdf_KEYBYTES];
    char new_key[2 * sizeof random + 1];
    randombytes_buf(random, sizeof random);
    sodium_bin2hex(new_key, sizeof new_key, random, sizeof random);
    if (!file_exists(path) && (home || (state && *state)))
        create_key_file(directory, path, new_key);
    if (file_read(path, MAX_KEY_FILE_BYTES, &stored, nullptr) == STATUS_OK && *text_trim(stored))
        return text_copy(text_trim(stored));
    log_message(
        "cannot create or read the key %s, so credentials will appear changed in the next command; set "
        "MPIMETER_SECRET_KEY or XDG_STATE_HOME",
        path);
    return text_copy(new_key);
}

static void load_keys(void) {
    if (sodium_init() < 0) {
        log_message("cannot initialize libsodium");
        _exit(STATUS_FAILED);
    }
    /* The caller may be about to report an error of its own. */
    AUTO_FREE char *pending_error = text_copy(error_get_message()), *text = read_key_text();
    error_set("%s", pending_error);
    unsigned char master_key[crypto_kdf_KEYBYTES];
    crypto_generichash(master_key, sizeof master_key, (const unsigned char *)text, strlen(text), nullptr, 0);
    crypto_kdf_derive_from_key(digest_key, sizeof digest_key, 1, "mpimeter", master_key);
    crypto_kdf_derive_from_key(cipher_key, sizeof cipher_key, 2, "mpimeter", master_key);
}

uint64_t user_key_compute_digest(const void *data, size_t size) {
    pthread_once(&keys_loaded, load_keys);
    uint64_t hash[crypto_generichash_BYTES_MIN / sizeof(uint64_t)];
    crypto_generichash((unsigned char *)hash, sizeof hash, data, size, digest_key, sizeof digest_key);
    return le64toh(hash[0]);
}

/* The ciphertext follows its nonce. */
static constexpr size_t NONCE_BYTES = crypto_secretbox_NONCEBYTES;
static constexpr size_t OVERHEAD_BYTES = NONCE_BYTES + crypto_secretbox_MACBYTES;

Bytes user_key_encrypt_bytes(const char *plaintext, size_t size) {
    pthread_once(&keys_loaded, load_keys);
    unsigned char *box = memory_allocate(size + OVERHEAD_BYTES, 1);
    randombytes_buf(box, NONCE_BYTES);
    crypto_secretbox_easy(box + NONCE_BYTES, (const unsigned char *)plaintext, size, box, cipher_key);
    return (Bytes){(char *)box, size + OVERHEAD_BYTES, size + OVERHEAD_BYTES};
}

Bytes user_key_decrypt_bytes(const char *ciphertext, size_t size) {
    if (size < OVERHEAD_BYTES)
        return (Bytes){};
    pthread_once(&keys_loaded, load_keys);
    const unsigned char *box = (const unsigned char *)ciphertext;
    size_t length = size - OVERHEAD_BYTES;
    AUTO_FREE Bytes plaintext = {memory_allocate(length + 1, 1), length, length + 1};
    if (crypto_secretbox_open_easy((unsigned char *)plaintext.items, box + NONCE_BYTES, size - NONCE_BYTES,
                                   box, cipher_key) != 0)
        return (Bytes){};
    return STEAL(plaintext);
}
