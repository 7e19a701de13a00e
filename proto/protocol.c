#include "proto/protocol.h"

#include "common/text.h"

static const struct method methods[] = {
#define METHOD(name, scope, flags) {#name, scope, flags},
#define DAEMON_METHOD(name) {name, SCOPE_DAEMON, METHOD_REPORT},
#include "proto/methods.def"
};

const struct method *method_find(const char *name)
{
    for (size_t i = 0; i < LENGTH(methods); i++)
        if (text_equal(methods[i].name, name))
            return &methods[i];
    return NULL;
}

const struct method *method_find_json(struct span string)
{
    for (size_t i = 0; i < LENGTH(methods); i++)
        if (scan_string_is(string, methods[i].name))
            return &methods[i];
    return NULL;
}
