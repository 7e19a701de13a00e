#include <errno.h>
#include <string.h>

#include "common/pool.h"
#include "daemon/config/config.h"
#include "tests/unit/unit.h"

/* Returns the settings, or the error, as one line. */
static const char *describe(const char *text)
{
    struct buffer line = {0};
    struct config_error error;
    struct config config;

    if (config_init(&config, text, strlen(text), &error) < 0)
        return pool_printf("%d: %s", error.line, error.cause);
    for (size_t i = 0; i < config.prefixes.count; i++)
        buffer_printf(&line, "<%s>", config.prefixes.items[i]);
    buffer_printf(&line, "%s %d %u", config.driver_root ?: "-", config.probe, config.probe_timeout);
    config_deinit(&config);
    return pool_take(&line);
}

TEST(an_empty_file_gives_the_defaults)
{
    assert_string_equal(describe(""), "- 1 60");
    assert_string_equal(describe("[driver]\ndriver_root = /\n[search]\nprefixes =\n"), "- 1 60");
}

TEST(the_way_a_file_was_typed_means_nothing)
{
    static const char *const forms[] = {
        "[search]\nprefixes = /a:/b c\n[driver]\ndriver_root = /d\nprobe = off\nprobe_timeout = 5",
        "\xef\xbb\xbf[search]\r\nprefixes=/a:/b c\r\n[driver]\r\ndriver_root=/d\r\nprobe=off\r\n"
        "probe_timeout=5\r\n",
        "[search]\rprefixes=/a\rprefixes=/b c\r[driver]\rdriver_root=/d\rprobe=0\rprobe_timeout=5",
        " [ SEARCH ]\n\tPrefixes\t=\t/a, /b c\n[Driver]\n  DRIVER_ROOT: /d\n  probe = No\n"
        "  probe_timeout = 05  \n",
        "[search] # x\nprefixes = \"/a\" '/b c' # x\n[driver] ; x\ndriver_root = \"/d\" ; x\n"
        "probe = 'OFF'\t#x\nprobe_timeout = \"5\"#x\n",
        "[search]\nprefixes = /a /b c ; x\n[driver]\ndriver_root = /d # x\nprobe = on\nprobe = "
        "off\n"
        "probe_timeout = 5 ; x\n",
        "[search]\nprefixes = /a;/b c:\n[driver]\ndriver_root = /d\nprobe = false\nprobe_timeout=5",
    };

    for (size_t i = 0; i < LENGTH(forms); i++)
        assert_string_equal(describe(forms[i]), "</a></b c>/d 0 5");
}

TEST(a_long_path_is_not_cut)
{
    const char *path = pool_printf("/%03000d", 7);

    assert_string_equal(describe(pool_printf("#%s\n[search]\nprefixes = %s#1\n", path, path)),
                        pool_printf("<%s#1>- 1 60", path));
}

TEST(a_fault_has_its_line_and_cause)
{
    static const char *const cases[][2] = {
        {"\n[driver]\nprob = on\nx = 1", "3: unknown key \"prob\""},
        {"probe = off", "1: probe belongs in the section [driver]"},
        {"[driver]\nprobe\nx = 1", "2: expected \"key = value\" or \"[section]\""},
        {"[driver\n", "1: expected \"key = value\" or \"[section]\""},
        {"\n[driver] probe = off\nx = 1", "2: \"probe = off\" needs a line of its own"},
        {"probe\n[driver] probe = off", "1: expected \"key = value\" or \"[section]\""},
        {"[driver]\nprobe =", "2: probe must be on or off, not \"\""},
        {"[driver]\nprobe_timeout = 1.5",
         "2: probe_timeout must be a whole number from 1 to 3600, not \"1.5\""},
        {"[driver]\nprobe_timeout = 0",
         "2: probe_timeout must be a whole number from 1 to 3600, not \"0\""},
        {"[driver]\ndriver_root = ~/d", "2: driver_root needs an absolute path, not \"~/d\""},
        {"[driver]\ndriver_root = \"/d", "2: the quote before /d is not closed"},
        {"[driver]\ndriver_root = \"/d\" /e", "2: driver_root takes one value, but \"/e\" follows"},
        {"[search]\nprefixes = /a:b", "2: prefixes needs an absolute path, not \"b\""},
    };
    struct config_error error;
    struct config config;

    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(describe(cases[i][0]), cases[i][1]);
    assert_int_equal(config_init(&config, "\xff\xfe[\0d\0", 6, &error), -EINVAL);
    assert_non_null(strstr(error.cause, "UTF-8"));
}

TEST(a_quoted_list_is_still_a_list)
{
    assert_string_equal(describe("[search]\nprefixes = \"/a:/b, c\""), "</a></b, c>- 1 60");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_file_gives_the_defaults),
        cmocka_unit_test(the_way_a_file_was_typed_means_nothing),
        cmocka_unit_test(a_long_path_is_not_cut),
        cmocka_unit_test(a_fault_has_its_line_and_cause),
        cmocka_unit_test(a_quoted_list_is_still_a_list),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
