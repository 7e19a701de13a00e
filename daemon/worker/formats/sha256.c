#include "formats/sha256.h"

#include <dlfcn.h>
#include <stdio.h>

#include "common/pool.h"

#define DIGEST_SIZE 32

static struct {
    void *(*EVP_MD_CTX_new)(void);
    void (*EVP_MD_CTX_free)(void *context);
    const void *(*EVP_sha256)(void);
    int (*EVP_DigestInit)(void *context, const void *type);
    int (*EVP_DigestUpdate)(void *context, const void *data, size_t size);
    int (*EVP_DigestFinal)(void *context, unsigned char *digest, unsigned *size);
} crypto;

#define BIND(name) (*(void **)&crypto.name = dlsym(library, #name))

const char *sha256_load(void)
{
    void *library = dlopen("libcrypto.so.3", RTLD_NOW) ?: dlopen("libcrypto.so.1.1", RTLD_NOW);

    if (library && BIND(EVP_MD_CTX_new) && BIND(EVP_MD_CTX_free) && BIND(EVP_sha256) &&
        BIND(EVP_DigestInit) && BIND(EVP_DigestUpdate) && BIND(EVP_DigestFinal))
        return NULL;
    return "OpenSSL's libcrypto is not installed (the package libssl3 or openssl-libs)";
}

const char *sha256_of(struct extent extent)
{
    static char block[256 * 1024];
    void *context = crypto.EVP_MD_CTX_new();
    bool sound = context && crypto.EVP_DigestInit(context, crypto.EVP_sha256());
    unsigned char digest[DIGEST_SIZE];

    for (ssize_t size; sound && extent.size; extent.offset += size, extent.size -= size) {
        size = pread(extent.fd, block, MINIMUM(sizeof(block), (size_t)extent.size), extent.offset);
        sound = size > 0 && crypto.EVP_DigestUpdate(context, block, (size_t)size);
    }
    sound = sound && crypto.EVP_DigestFinal(context, digest, NULL);
    crypto.EVP_MD_CTX_free(context);

    char *text = pool_alloc(2 * DIGEST_SIZE + 1);
    for (size_t i = 0; sound && i < DIGEST_SIZE; i++)
        snprintf(text + 2 * i, 3, "%02x", digest[i]);
    return sound ? text : NULL;
}
