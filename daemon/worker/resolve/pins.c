#include "resolve/pins.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#include "catalog/majors.h"
#include "common/version.h"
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

static const char *pins_refusal(const char *given, const char *fault)
{
    return fault ? pool_printf("cannot read '%s' as CuPy's _wheel.json: %s", given, fault) : NULL;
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
    return pins_refusal(given, fault);
}

/* Null stands for a key that is left out. */
static bool is_given(const cJSON *value)
{
    return value && !cJSON_IsNull(value);
}

static bool names_library(const cJSON *name)
{
    return cJSON_IsString(name) && catalog_find_library_file(name->valuestring);
}

/* A list may leave out some libraries of its package, but one that has none is a mistake. */
static const char *files_fault(const cJSON *entry)
{
    const cJSON *names = json_get(entry, "filenames"), *single = json_get(entry, "filename");

    if (names_library(single))
        return NULL;
    JSON_FOR_EACH (name, names)
        if (names_library(name))
            return NULL;
    if (is_given(names) && (!cJSON_IsArray(names) || names->child))
        return "has \"filenames\" that are no list of its libraries' files";
    return is_given(single) ? "has a \"filename\" that is not that of a library" : NULL;
}

static const char *entry_fault(const cJSON *entry, enum kind kind)
{
    if (!cJSON_IsObject(entry))
        return "is no JSON object";
    if (!version_numbers(json_get_string(entry, "version")))
        return "has no \"version\" in quotes, such as \"2.4.1\"";
    if (is_given(json_get(entry, "min_pypi_version")) &&
        !version_numbers(json_get_string(entry, "min_pypi_version")))
        return "has a \"min_pypi_version\" that is no version in quotes";
    return kind == KIND_LIBRARY ? files_fault(entry) : NULL;
}

/* Any word but "conda" is taken for pip. */
static bool packaging_is_clear(const cJSON *packaging)
{
    const char *word = cJSON_GetStringValue(packaging);

    return word ? text_equal(word, "conda") || strcasecmp(word, "conda") != 0
                : !is_given(packaging);
}

const char *pins_check_entry(const cJSON *pins, const char *given,
                             const struct component *component)
{
    const char *key = component->package->cupy_name;
    const cJSON *entry = key ? json_get(pins, key) ?: cJSON_GetObjectItem(pins, key) : NULL;

    if (!is_given(entry) || (cJSON_IsObject(entry) && !entry->child))
        return NULL;
    if (!packaging_is_clear(json_get(pins, "packaging")))
        return pins_refusal(given, "its \"packaging\" is neither \"pip\" nor \"conda\"");

    const char *fault =
        text_equal(entry->string, key) ? entry_fault(entry, component->kind) : "must be lower case";

    return pins_refusal(given, fault ? pool_printf("its \"%s\" %s", entry->string, fault) : NULL);
}
