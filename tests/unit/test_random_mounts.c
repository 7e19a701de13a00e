/* Two mount tables that are made at random must differ by just the mounts that only one has. */
#include "daemon/server/mounts.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

static const char *mount_line(unsigned id, const char *point, const char *options)
{
    struct buffer line = {0};

    buffer_printf(&line, "%u 1 0:%u / ", id, id);
    for (const char *c = point; *c; c++)
        if (strchr(" \t\n\\", *c))
            buffer_printf(&line, "\\%03o", *c);
        else
            buffer_append(&line, c, 1);
    buffer_printf(&line, " %s%s - tmpfs a\\040b rw\n", options, id % 2 ? " shared:1 master:2" : "");
    return pool_take(&line);
}

static void note_point(void *points, const struct mount *mount)
{
    ARRAY_PUSH(*(struct strings *)points, pool_strdup(mount->point));
}

static const char *sorted_text(struct strings list)
{
    if (list.count)
        qsort(list.items, list.count, sizeof(*list.items), text_compare_indirect);
    return strings_join(list, "|");
}

TEST(tables_differ_by_what_was_mounted_unmounted_or_remounted)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct strings before = {0}, after = {0}, changed = {0}, found = {0};
        CLEANUP(mounts_deinit) struct mounts old = {0};
        CLEANUP(mounts_deinit) struct mounts new = {0};

        for (unsigned id = 2; random_below(10); id++) {
            const char *point = pool_printf("/%s", random_text("a/ -\t\n\\040", 10));
            const char *was = RANDOM_OF("rw", "rw", "ro", NULL),
                       *is = RANDOM_OF("rw", "rw", "ro", NULL);

            if (was)
                ARRAY_PUSH(before, mount_line(id, point, was));
            if (is)
                ARRAY_PUSH(after, mount_line(id, point, is));
            for (int i = 0; !text_equal(was, is) && i < (was != NULL) + (is != NULL); i++)
                ARRAY_PUSH(changed, point);
        }
        assert_true(mounts_parse(&old, strings_join(before, "")));
        assert_true(mounts_parse(&new, strings_join(after, "")));
        mounts_compare(&old, &new, note_point, &found);
        assert_string_equal(sorted_text(found), sorted_text(changed));
    }
}

TEST(only_a_change_at_or_above_a_server_or_a_disk_can_end_a_hang)
{
    CLEANUP(mounts_deinit) struct mounts mounts = {0};

    assert_false(mounts_parse(&mounts, "2 1 0:2 / /a rw - tmpfs x rw\nrubbish\n"));
    assert_true(mounts_parse(&mounts, "2 1 0:2 / /pods/a rw - tmpfs x rw\n"
                                      "3 1 0:3 / /net/home rw - nfs4 server:/ rw\n"));
    assert_true(mounts_may_hang_below(&mounts, "/net/home") &&
                mounts_may_hang_below(&mounts, "/net"));
    assert_false(mounts_may_hang_below(&mounts, "/pods/a") ||
                 mounts_may_hang_below(&mounts, "/ne"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_differ_by_what_was_mounted_unmounted_or_remounted),
        cmocka_unit_test(only_a_change_at_or_above_a_server_or_a_disk_can_end_a_hang),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
