#include "formats/metadata.h"

#include <string.h>

#include "common/text.h"
#include "common/version.h"
#include "formats/python.h"

#define FIELD "Requires-Dist:"

static const char *bound_minimum(const char *bound)
{
    const char *version =
        text_after(bound, "==") ?: text_after(bound, ">=") ?: text_after(bound, "~=");

    return version ? version_numbers(version) : NULL;
}

/* From such as "name[extra] (>=1, <2) ; marker". */
static struct requirement requirement_parse(const char *field)
{
    const char *text = string_trim(pool_strndup(field, strcspn(field, ";")));
    struct requirement requirement = {distribution_name(text, strcspn(text, " \t[(<>=!~@"))};
    const char *rest = text + strcspn(text, "<>=!~@");
    const char *bounds = strings_join(strings_split(*rest == '@' ? "" : rest, " \t()"), "");
    struct strings each = strings_split(bounds, ",");

    requirement.text = pool_printf("%s%s", requirement.name, bounds);
    ARRAY_FOR_EACH (bound, each)
        requirement.minimum = requirement.minimum ?: bound_minimum(*bound);
    return requirement;
}

struct requirements metadata_requirements(const char *text)
{
    struct requirements found = {0};

    /* The fields end at the first empty line, and the description follows. */
    while (text && *text && *text != '\r' && *text != '\n') {
        size_t size = strcspn(text, "\n");
        const char *field = text_after(pool_strndup(text, size), FIELD);
        struct requirement requirement = field ? requirement_parse(field) : (struct requirement){0};

        if (requirement.minimum)
            ARRAY_PUSH(found, requirement);
        text += size + (text[size] != '\0');
    }
    return found;
}
