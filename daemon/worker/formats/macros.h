/* Numbers that a C header defines, read without a preprocessor. */
#pragma once

#include <stdint.h>

/*
 * Returns the value of the first "#define @name" in @text if that is a decimal number, or another
 * macro there that is one. Otherwise returns -1.
 */
int64_t header_macro(const char *text, const char *name);
