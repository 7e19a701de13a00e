#include "formats/cdi.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(const char *text, size_t size)
{
    pool_serve_json();

    struct cdi_spec spec = cdi_parse((struct span){text, size});
    REQUIRE(spec.flaws.count || (spec.version && spec.kind));
    ARRAY_FOR_EACH (reference, spec.references)
        REQUIRE(reference->entry && reference->path);
}
