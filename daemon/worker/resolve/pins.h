/* CuPy's _wheel.json, as a file that a person may have written or saved. */
#pragma once

#include "catalog/catalog.h"
#include "subject/subject.h"

/* Sets *@pins to the contents of the file @given. Returns NULL, or what is wrong with it. */
const char *pins_read(struct subject *subject, const char *given, const cJSON **pins);

/*
 * Returns NULL, or what is wrong with the entry for @component in @pins, which came from the file
 * @given. Entries for other libraries do not bear on it, and are not judged.
 */
const char *pins_check_entry(const cJSON *pins, const char *given,
                             const struct component *component);
