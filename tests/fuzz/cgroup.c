#include "formats/cgroup.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(const char *text, UNUSED size_t size)
{
    struct cgroup_owner owner = cgroup_parse(text);

    REQUIRE(!owner.unit || (strstr(text, owner.unit) && !strchr(owner.unit, '/')));
    REQUIRE(!owner.container || strstr(text, owner.container));
}
