/* SHA-256, by OpenSSL's libcrypto, which is loaded when it is first needed. */
#pragma once

#include "formats/extent.h"

/* Returns NULL, or what must be installed. The other function needs this one to have succeeded. */
const char *sha256_load(void);

/* The digest of @extent in lower-case hexadecimal, or NULL if not all of it can be read. */
const char *sha256_of(struct extent extent);
