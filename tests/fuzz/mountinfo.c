/* The mount table. It is compared with its own second half. */
#include "daemon/server/mounts.h"
#include "tests/fuzz/fuzz.h"

static void count_change(void *count, const struct mount *mount)
{
    REQUIRE(*mount->point == '/');
    ++*(size_t *)count;
}

static void fuzz(const char *text, size_t size)
{
    CLEANUP(mounts_deinit) struct mounts whole = {0};
    CLEANUP(mounts_deinit) struct mounts part = {0};
    const char *middle = strchr(text + MINIMUM(size / 2, strlen(text)), '\n');
    size_t changes = 0;

    if (!mounts_parse(&whole, text))
        return;
    REQUIRE(mounts_parse(&part, middle ?: ""));
    mounts_compare(&whole, &part, count_change, &changes);
    REQUIRE(changes == whole.count - part.count);
    mounts_may_hang_below(&whole, "/a");
}
