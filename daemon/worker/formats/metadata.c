#include "formats/metadata.h"

#include <string.h>
#include <strings.h>

#include "common/version.h"
#include "formats/python.h"

#define FIELD "Requires-Dist:"

/*
 * Spells one bound in plain numbers, or gives NULL for one that cannot be. What follows the
 * numbers, as in "2.8.0a0" and "1.0.post1", is dropped, which only ever lets more versions pass.
 */
static const char *bound_in_numbers(const char *text)
{
    const char *sign = pool_strndup(text, strspn(text, SIGN_CHARACTERS));
    const char *numbers = version_numbers(text + strlen(sign));
    const char *rest = numbers ? text + strlen(sign) + strlen(numbers) : "";
    bool is_prefix = text_ends_with(rest, "*");
    bool cut = *rest && !is_prefix;

    if (!numbers || (cut && text_equal(sign, "!=")))
        return NULL;
    if (!*sign || text_equal(sign, "=") || text_equal(sign, "==="))
        sign = "==";
    else if (cut && text_equal(sign, ">"))
        sign = ">=";
    return pool_printf("%s%s%s", sign, numbers, is_prefix ? ".*" : "");
}

static void requirement_set_spec(struct requirement *requirement, const char *spec)
{
    struct strings parts = strings_split(strchr(spec, '|') ? NULL : spec, ",");
    struct strings plain = {0};

    ARRAY_FOR_EACH (part, parts) {
        const char *bound = bound_in_numbers(*part);

        if (bound)
            ARRAY_PUSH(plain, bound);
    }
    requirement->spec = spec;
    if (bounds_parse(&requirement->bounds, strings_join(plain, ","), SIGNS_OF_WHEELS))
        requirement->minimum = bounds_minimum(requirement->bounds);
    else
        requirement->bounds = (struct bounds){0};
}

static const char *without(const char *text, const char *characters)
{
    return strings_join(strings_split(text, characters), "");
}

/* From such as "name[extra] (>=1, <2) ; marker". */
static struct requirement requirement_parse(const char *field)
{
    size_t size = strcspn(field, ";");
    const char *text = without(pool_strndup(field, size), " \t\r()");
    size_t name_size = strcspn(text, "[@" SIGN_CHARACTERS);
    const char *rest = text + name_size;
    struct requirement requirement = {distribution_name(text, name_size),
                                      .marker = field[size] ? field + size + 1 : NULL};

    if (*rest == '[') {
        requirement.extras = strings_split(pool_strndup(rest + 1, strcspn(rest + 1, "]")), ",");
        rest += strcspn(rest, "@" SIGN_CHARACTERS);
    }
    requirement_set_spec(&requirement, *rest == '@' ? "" : rest);
    return requirement;
}

struct requirements metadata_requirements(const char *text)
{
    struct requirements found = {0};

    /* The fields end at the first empty line, and the description follows. */
    while (text && *text && *text != '\r' && *text != '\n' && found.count <= REQUIREMENTS_MAX) {
        size_t size = strcspn(text, "\n");

        if (strncasecmp(text, FIELD, strlen(FIELD)) == 0)
            ARRAY_PUSH(found,
                       requirement_parse(pool_strndup(text + strlen(FIELD), size - strlen(FIELD))));
        text += size + (text[size] != '\0');
    }
    return found;
}

struct requirement conda_requirement(const char *text)
{
    struct strings words = strings_split(text, " ");
    struct requirement requirement = {distribution_name(text, strcspn(text, " "))};

    requirement_set_spec(&requirement, words.count > 1 ? words.items[1] : "");
    return requirement;
}
