#include "resolve/pins.h"

#include <errno.h>
#include <string.h>

#include "catalog/majors.h"
#include "view/input.h"

/* CuPy's own files have less than one KiB. */
#define PINS_SIZE_MAX (256 * 1024)

/* Says in which line cJSON gives up, if it does. It accepts some text that is not JSON. */
static const char *fault_position(const char *text)
{
    const char *end = text;
    size_t line = 1;

    if (cJSON_ParseWithOpts(text, &end, true))
        return "";
    for (; text < end; text++)
        line += *text == '\n';
    return pool_printf(", at line %zu", line);
}

static const char *pins_parse(const char *text, size_t size, const cJSON **pins)
{
    const char *why;

    if (strlen(text) < size)
        return "it holds NUL bytes; save it as UTF-8";
    text = text_after(text, BYTE_ORDER_MARK) ?: text;
    if (!*string_trim(text))
        return "it is empty";
    if (!(*pins = json_parse(span_of(text), &why)))
        return pool_printf("it is %s%s", why, fault_position(text));
    if (!cJSON_IsObject(*pins))
        return "it is no JSON object";
    if (!json_get(*pins, "cuda"))
        return "it has no key \"cuda\"";
    if (!majors_single(majors_of_version(json_get_string(*pins, "cuda"))))
        return "its \"cuda\" is no version in quotes, such as \"12.x\"";
    return NULL;
}

const char *pins_read(struct subject *subject, const char *given, const cJSON **pins)
{
    const char *path = subject_path(subject, given);
    const char *fault;
    char *text;
    size_t size;
    int r = path ? view_read(subject->view, path, PINS_SIZE_MAX, &text, &size) : -ENOENT;

    if (r == -ENOENT || r == -EISDIR || r == -ENODEV)
        return pool_printf("there is no file of pins at '%s'%s", given,
                           subject_root_phrase(subject));
    if (r == -EFBIG)
        fault = pool_printf("it is over the limit of %s", size_text(PINS_SIZE_MAX));
    else
        fault = r < 0 ? strerror(-r) : pins_parse(text, size, pins);
    return fault ? pool_printf("cannot read '%s' as CuPy's _wheel.json: %s", given, fault) : NULL;
}
