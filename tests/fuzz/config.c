#include "daemon/config/config.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(const char *text, size_t size)
{
    struct config_error error;
    struct config config;

    if (config_init(&config, text, size, &error) < 0) {
        REQUIRE(error.line > 0 && *error.cause);
        return;
    }
    for (size_t i = 0; i < config.prefixes.count; i++)
        REQUIRE(*config.prefixes.items[i] == '/');
    config_deinit(&config);
}
