/* What packages ask of each other: requirements, their bounds and their markers. */
#include "formats/markers.h"
#include "formats/metadata.h"
#include "tests/fuzz/fuzz.h"

/* Bounds that were read are plain numbers, so they mean the same when they are spelt again. */
static void check_requirement(const struct requirement *requirement)
{
    const char *text = bounds_text(requirement->bounds);
    struct bounds again;

    REQUIRE(requirement->name && requirement->spec);
    REQUIRE(strspn(text, DIGITS SIGN_CHARACTERS ".,*") == strlen(text));
    REQUIRE(bounds_parse(&again, text, SIGNS_OF_WHEELS));
    REQUIRE(bounds_judge(again, "9.8.1") == bounds_judge(requirement->bounds, "9.8.1"));
    marker_holds(requirement->marker, &(struct marker_values){"3.12", "x86_64", ""});
}

static void fuzz(const char *text, UNUSED size_t size)
{
    struct requirement conda = conda_requirement(text);
    struct bounds bounds;

    check_requirement(&conda);
    ARRAY_FOR_EACH (requirement, metadata_requirements(text))
        check_requirement(requirement);
    marker_holds(text, &(struct marker_values){NULL, "aarch64", "cuda"});
    if (bounds_parse(&bounds, text, SIGNS_OF_WHEELS)) {
        bounds_judge(bounds, "12");
        bounds_minimum(bounds);
        bounds_text(bounds);
    }
}
