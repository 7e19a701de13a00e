/* What this process finds at some paths, learnt without ever hanging on a dead mount. */
#pragma once

#include "client/lib/client.h"

/* Sets *@view, which the caller deletes, to the "view" param for the array @paths. */
int identity_describe(const struct question *question, const cJSON *paths, cJSON **view);
