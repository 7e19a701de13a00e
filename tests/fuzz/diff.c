/* Two saved results for "cudaq diff", with a NUL between them. */
#include "client/cli/diff-compare.h"
#include "tests/fuzz/fuzz.h"

static int count_differences(const cJSON *a, const cJSON *b)
{
    cJSON *report = cJSON_CreateObject();

    diff_compare(report, a, b);
    return cJSON_GetArraySize(json_get(report, "differences"));
}

static void fuzz(const char *text, size_t size)
{
    size_t first = strlen(text);
    const char *why = NULL;

    pool_serve_json();

    const cJSON *a = diff_parse(span_of(text), &why);
    const cJSON *b = first < size ? diff_parse(span_of(text + first + 1), &why) : a;

    REQUIRE((a && b) || why);
    if (!a || !b)
        return;
    REQUIRE(count_differences(a, a) == 0);
    REQUIRE(count_differences(a, b) == count_differences(b, a));
}
