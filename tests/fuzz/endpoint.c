/* The address and the headers that "cudaq fleet" sends. Neither may add a line to a request. */
#include "client/fleet/endpoint.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(const char *text, UNUSED size_t size)
{
    struct endpoint endpoint = {0};

    if (!endpoint_set_url(&endpoint, text)) {
        REQUIRE(!strpbrk(endpoint.url, "?# \r\n") && !strchr(endpoint.shown, '?'));
        REQUIRE(!strpbrk(endpoint.query, "# \r\n") && !strstr(endpoint.query, "&query="));
    }
    if (!endpoint_add_header(&endpoint, text))
        REQUIRE(!strpbrk(endpoint.headers.items[0], "\r\n"));
}
