/* What the methods "mounts" and "cdi" have in common. */
#pragma once

#include "diagnose/offer.h"
#include "methods/call.h"

/* The offer for the params "capabilities", "no_probe" and "devices"; NULL after call_fail(). */
const struct offer *call_offer(struct call *call);

/* A result with the state and the warnings of @offer. */
cJSON *offer_to_json(const struct offer *offer);
