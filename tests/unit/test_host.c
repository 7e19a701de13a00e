/* Seeded property tests of the parsers of boot loaders, of the kernel's log and of cgroups. */
#include <errno.h>
#include <string.h>

#include "formats/cgroup.h"
#include "formats/grub.h"
#include "formats/kernel.h"
#include "formats/kmsg.h"
#include "tests/unit/unit.h"

#define ROUNDS 2000

static unsigned pick(unsigned count)
{
    static uint64_t state = 0x5eed;

    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(state >> 33) % count;
}

static const char *text_of(const char *alphabet, unsigned size_max)
{
    char *text = pool_alloc(size_max + 1);

    for (unsigned i = pick(size_max + 1); i-- > 0;)
        text[i] = alphabet[pick((unsigned)strlen(alphabet))];
    return text;
}

/* @text as one word of a GRUB script, in any of its three ways of quoting. */
static const char *grub_word(const char *text)
{
    struct buffer word = {0};

    for (; *text; text++) {
        unsigned way = pick(3);

        if (way == 0 && *text != '\'')
            buffer_printf(&word, "'%c'", *text);
        else if (way == 1)
            buffer_printf(&word, "\"%s%c\"", strchr("$\"\\", *text) ? "\\" : "", *text);
        else
            buffer_printf(&word, "\\%c", *text);
    }
    return pool_take(&word);
}

static int read_file(void *contents, UNUSED const char *path, const char **text)
{
    *text = contents;
    return contents ? 0 : -ENOENT;
}

static int list_nothing(UNUSED void *data, UNUSED struct boot_entries *entries)
{
    return -ENOENT;
}

static struct grub_outcome follow(const char *script, const char *other_file)
{
    return grub_follow(script,
                       &(struct grub_files){"/g", read_file, list_nothing, (void *)other_file});
}

/* A choice of the entry with @image, and the count of all entries so far. */
struct target {
    const char *choice, *image;
    unsigned entries;
};

static void write_menu(struct buffer *script, const char *path, int depth, struct target *target)
{
    for (unsigned i = 0, count = 1 + pick(3); i < count; i++) {
        const char *title = pool_printf("t%u %s", i, text_of("a '\"$\\{};#", 6));
        const char *steps[] = {pool_printf("%u", i), title, pool_printf("id%u", i)};
        const char *choice = pool_printf("%s%s", path, steps[pick(3)]);
        bool is_submenu = depth < 3 && !pick(3);

        if (!pick(3))
            buffer_puts(script, "if [ -n \"$unset\" ]; then menuentry no { linux /no; }; fi # }\n");
        buffer_printf(script, "%s --class os %s --id id%u {\n",
                      is_submenu ? "submenu" : "menuentry", grub_word(title), i);
        if (is_submenu) {
            write_menu(script, pool_printf("%s>", choice), depth + 1, target);
        } else {
            const char *image = pool_printf("/k%u", target->entries++);

            buffer_printf(script, "set default=9; linux %s ro\n", image);
            if (!pick(target->entries))
                *target = (struct target){choice, image, target->entries};
        }
        buffer_puts(script, "}\n");
    }
}

TEST(grub_selects_the_entry_that_a_choice_names)
{
    for (int round = 0; round < ROUNDS; round++) {
        const void *mark = pool_mark();
        struct buffer menu = {0};
        struct target target = {0};

        write_menu(&menu, "", 0, &target);

        const char *script = pool_printf("load_env\ndefault=\"$saved\"\n%s", pool_take(&menu));
        const char *variables = pool_printf("# a=b\nsaved=%s\n###", target.choice);
        struct grub_outcome outcome = follow(script, variables);

        assert_non_null(outcome.chosen);
        assert_string_equal(outcome.chosen->image, target.image);
        assert_int_equal(outcome.entries.count, target.entries);

        /* A script that is cut short gives an entry or a reason, and never both. */
        outcome = follow(pool_strndup(script, pick((unsigned)strlen(script))), variables);
        assert_true(!outcome.chosen != !outcome.problem);
        pool_release(mark);
    }
}

TEST(grub_takes_a_branch_only_where_files_decide)
{
    static const char *const rows[][2] = {
        {"[ x = x -a -z '' ]", "/b"}, {"[ ! -n a -o b != b ]", "/a"},
        {"[ $unset ]", "/a"},         {"[ -f $prefix/no ]", "/a"},
        {"[ $root -o a ]", "/b"},     {"[ $root = a ]", NULL},
        {"[ -f /boot/a ]", NULL},     {"cpuid -l", NULL},
        {"[ a -o b -a c ]", NULL},
    };

    for (size_t i = 0; i < LENGTH(rows); i++) {
        struct grub_outcome outcome =
            follow(pool_printf("if false; then true; elif %s; then default=1; else default=0; fi\n"
                               "menuentry a { linux /a }\nmenuentry b { linux /b }",
                               rows[i][0]),
                   NULL);

        assert_true(text_equal(outcome.chosen ? outcome.chosen->image : NULL, rows[i][1]));
    }
}

static const char *repeated(const char *text, int count)
{
    struct buffer all = {0};

    while (count--)
        buffer_puts(&all, text);
    return pool_take(&all);
}

TEST(grub_stops_at_each_limit)
{
    const char *entry = "menuentry a { linux /a }\n";

    assert_non_null(follow(repeated(entry, BOOT_ENTRIES_MAX), NULL).chosen);
    assert_non_null(strstr(follow(repeated(entry, BOOT_ENTRIES_MAX + 1), NULL).problem, "many"));
    assert_non_null(strstr(follow(repeated("if a; then ", GRUB_DEPTH_MAX), NULL).problem, "deep"));
    assert_non_null(strstr(follow(repeated("a=x$a$a\n", 64), NULL).problem, "too large"));
    assert_non_null(strstr(follow("source /g/a", "source /g/a").problem, "cannot be read"));
}

TEST(boot_versions_have_an_order)
{
    static const char *const rising[] = {
        "0-rescue", "5.14.0-70.el9", "5.14.0-427.el9", "5.14.0-427.13.1.el9_4", "6.9~rc1", "6.9",
        "6.9-1",    "6.9.0-1",       "6.10",
    };

    for (size_t i = 1; i < LENGTH(rising); i++)
        assert_true(boot_version_compare(rising[i - 1], rising[i]) < 0);
    for (int round = 0; round < 10 * ROUNDS; round++) {
        const char *a = text_of("019ab.-~", 4), *b = text_of("019ab.-~", 4);
        const char *c = text_of("019ab.-~", 4);

        assert_int_equal(boot_version_compare(a, b) < 0, boot_version_compare(b, a) > 0);
        if (boot_version_compare(a, b) <= 0 && boot_version_compare(b, c) <= 0)
            assert_true(boot_version_compare(a, c) <= 0);
    }
}

TEST(a_boot_entry_is_read_however_it_is_spaced)
{
    for (int round = 0; round < ROUNDS; round++) {
        const char *image = pool_printf("/%s.", text_of("ab /#", 8));
        unsigned left = pick(3);
        struct boot_entry entry = boot_entry_parse(
            pool_printf("a+b+%u%s.conf", left, pick(2) ? "-2" : ""),
            pool_printf("linuxefi x\n%slinux %s%s%s\n#linux y\noptions a\r\noptions b",
                        text_of(" \t", 2), text_of(" \t", 2), image, text_of(" \r", 2)));

        assert_string_equal(entry.image, image);
        assert_string_equal(entry.options, "a b");
        assert_string_equal(entry.id, "a+b.conf");
        assert_int_equal(entry.spent, left == 0);
    }
}

TEST(no_name_of_a_process_changes_its_xid)
{
    for (int round = 0; round < ROUNDS; round++) {
        const char *slot = pool_printf("%04x:%02x:%02x", pick(0x20000), pick(256), pick(32));
        unsigned number = pick(200), priority = pick(16);
        struct kmsg_record record = kmsg_parse(pool_printf(
            "%u,%d,5,-%s;NVRM: Xid (PCI:%s%s): %u, pid=7, name=%s, channel 0x00000008 failed\\x0a",
            priority, round, pick(2) ? ",caller=T1" : "", slot, pick(2) ? " GPU-I:01" : "", number,
            text_of("79, ):;", 15)));
        struct kmsg_xid xid;

        assert_int_equal(record.origin, priority < 8 ? KMSG_KERNEL : KMSG_OTHER);
        assert_int_equal(record.sequence, round);
        if (record.origin != KMSG_KERNEL)
            continue;
        assert_true(kmsg_parse_xid(record.text, &xid));
        assert_int_equal(xid.number, number);
        assert_string_equal(xid.slot, slot);
        assert_string_equal(kmsg_find_slot(record.text), slot);
        assert_string_equal(xid.detail, "channel 0x00000008 failed");
    }
}

TEST(a_container_is_found_at_any_depth)
{
    static const char *const forms[][2] = {
        {"", ""}, {"docker-", ".scope"}, {"cri-containerd-", ".scope"}, {"pod.slice:crio:", ""}};

    for (int round = 0; round < ROUNDS; round++) {
        const char *id = pool_printf("%032x%032x", pick(1U << 30), pick(1U << 30));
        const char *const *form = forms[pick(LENGTH(forms))];
        const char *above = text_of("ab/-.:", 12), *below = text_of("ab/-.:", 12);

        assert_string_equal(
            cgroup_parse(pool_printf("0::/%s/%s%s%s/%s\n", above, form[0], id, form[1], below))
                .container,
            id);
        assert_null(cgroup_parse(pool_printf("0::/%s/%s0/%s", above, id, below)).container);
    }
}

TEST(a_version_is_found_among_any_bytes)
{
    for (int round = 0; round < ROUNDS; round++) {
        const char *version = pool_printf("%u.%02u.%02u", 400 + pick(600), pick(200), pick(20));
        char *bytes =
            pool_printf("%s|%s|%s", text_of("12. x|", 40), version, text_of("12. x|", 40));
        size_t size = strlen(bytes);

        for (size_t i = 0; i < size; i++)
            bytes[i] = (char)(bytes[i] == '|' ? '\0' : bytes[i]);
        assert_string_equal(kernel_find_driver_version(bytes, size, "1.0"), version);
        assert_string_equal(kernel_find_driver_version(bytes, size, version), version);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grub_selects_the_entry_that_a_choice_names),
        cmocka_unit_test(grub_takes_a_branch_only_where_files_decide),
        cmocka_unit_test(grub_stops_at_each_limit),
        cmocka_unit_test(boot_versions_have_an_order),
        cmocka_unit_test(a_boot_entry_is_read_however_it_is_spaced),
        cmocka_unit_test(no_name_of_a_process_changes_its_xid),
        cmocka_unit_test(a_container_is_found_at_any_depth),
        cmocka_unit_test(a_version_is_found_among_any_bytes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
