/* All that cudaq-runtime reads outside its jail: arguments, settings and config.json. */
#include "client/runtime/arguments.h"
#include "client/runtime/order.h"
#include "container/demand.h"
#include "tests/fuzz/fuzz.h"

#define PATCH "{\"process\":{\"env\":[\"PATH=/a\"]},\"mounts\":[{}],\"linux\":{\"devices\":[{}]}}"

static void fuzz(const char *text, size_t size)
{
    CLEANUP(buffer_deinit) struct buffer once = {0};
    CLEANUP(buffer_deinit) struct buffer twice = {0};
    struct settings settings = {.accepts_variable = size % 2 == 1, .accepts_mounts = true};
    struct strings words = strings_split(text, " ");
    struct span config = {text, size};
    unsigned capabilities;

    pool_serve_json();
    ARRAY_PUSH(words, NULL);
    REQUIRE(arguments_read((char *const *)words.items).bundle);
    settings_apply(&settings, "file", text, size, size % 3);
    if (scan_check(&config, JSON_DEPTH_MAX) < 0 || span_type(config) != '{')
        return;

    struct container container = container_read(config);
    const cJSON *patch = json_parse(span_of(PATCH), NULL);

    order_read(&container, &settings);
    demand_requirements(container.variables);
    demand_capabilities(container.variables, &capabilities);

    /* The result is JSON, and a second patch takes the place of the first. */
    config_patch(&once, config, patch);
    config = (struct span){once.data, once.size};
    REQUIRE(scan_check(&config, JSON_DEPTH_MAX) == 0);
    config_patch(&twice, config, patch);
    REQUIRE(text_equal(once.data, twice.data));
}
