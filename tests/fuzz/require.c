#include "formats/require.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(const char *text, UNUSED size_t size)
{
    static const char *const unknown[REQUIRE_KEY_COUNT];
    struct require_expression expression;

    if (require_parse(&expression, text))
        return;
    require_holds(&expression, (const char *[]){"12.4", "550.54.14", "8.6", "tesla"});
    REQUIRE(!expression.alternatives.count || !require_holds(&expression, unknown));
}
