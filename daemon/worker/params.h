/* Checks a question's params, so that handlers can take their types for granted. */
#pragma once

#include "call.h"

/*
 * Parses @text against the handler's list @accepted, and sets call->params and the caller's
 * context. Returns false after call_fail().
 */
bool params_load(struct call *call, struct span text, const struct param *accepted);
