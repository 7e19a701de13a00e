/* CuPy's _wheel.json, as a file that a person may have written or saved. */
#pragma once

#include "subject/subject.h"

/* Sets *@pins to the contents of the file @given. Returns NULL, or what is wrong with it. */
const char *pins_read(struct subject *subject, const char *given, const cJSON **pins);
