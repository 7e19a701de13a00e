/* The files of a Python environment, written at random, must read back as what was written. */
#include "formats/python.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

static const char *random_path(void)
{
    return pool_printf("%s%sx", RANDOM_OF("/", "../", "a"), random_text("ab/ .,#=\"'\xc3\xa9", 20));
}

static const char *random_line_end(void)
{
    return RANDOM_OF("\n", "\r\n", " \n\n");
}

TEST(a_pth_file_gives_its_paths_in_order)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct strings paths = {0}, lines = {0};

        while (random_below(6)) {
            const char *path = random_path();
            unsigned form = random_below(4);

            if (form < 2) {
                ARRAY_PUSH(lines, pool_printf("%s%s", RANDOM_OF("#", "import ", "import\t"), path));
                continue;
            }
            bool is_call = form == 2 && !strchr(path, '"');
            ARRAY_PUSH(paths, path);
            ARRAY_PUSH(lines,
                       is_call ? pool_printf("import site; site.addsitedir(\"%s\")", path) : path);
        }
        assert_string_equal(strings_join(pth_parse(strings_join(lines, random_line_end())), "\n"),
                            strings_join(paths, "\n"));
    }
}

static const char *csv_field(const char *text)
{
    if (!strpbrk(text, ",\"") && random_below(2))
        return text;
    return pool_printf("\"%s\"", strings_join(strings_split(text, "\""), "\"\""));
}

TEST(a_record_gives_its_files_and_their_sizes)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct recorded_files written = {0};
        struct strings lines = {0};

        while (random_below(6)) {
            int size = (int)random_below(1000) - 100;

            ARRAY_PUSH(written, {random_path(), MAXIMUM(size, -1)});
            ARRAY_PUSH(lines, pool_printf("%s,%s", csv_field(written.items[lines.count].path),
                                          size < 0 ? "," : pool_printf("sha256=x,%d", size)));
        }

        struct recorded_files read =
            wheel_record_parse(strings_join(lines, RANDOM_OF("\n", "\r\n")));
        assert_int_equal(read.count, written.count);
        for (size_t i = 0; i < MINIMUM(read.count, written.count); i++) {
            assert_string_equal(read.items[i].path, written.items[i].path);
            assert_int_equal(read.items[i].size, written.items[i].size);
        }
    }
}

static const char *setting(const char *key, const char *value)
{
    return pool_printf("%s%s=%s%s", random_case(key), RANDOM_OF("", " "), RANDOM_OF("", " \t"),
                       value);
}

TEST(a_venvs_settings_are_read_in_any_order_and_case)
{
    for (int round = 0; round < ROUNDS; round++) {
        const char *home = random_path(), *version = pool_printf("3.%u", random_below(20));
        bool system_sites = random_below(2), uv = random_below(2);
        struct strings lines = STRINGS(
            setting("home", home), setting(uv ? "uv" : "prompt", "0.9"),
            setting(RANDOM_OF("version", "version_info"), pool_printf("%s.1.final.0", version)),
            setting("include-system-site-packages", random_case(system_sites ? "true" : "false")));
        const char **swapped = &lines.items[random_below((unsigned)lines.count)],
                   *first = *lines.items;

        *lines.items = *swapped;
        *swapped = first;

        struct pyvenv venv = pyvenv_parse(strings_join(lines, random_line_end()));
        assert_string_equal(venv.home, home);
        assert_string_equal(venv.version, version);
        assert_true(venv.system_sites == system_sites && venv.made_by_uv == uv);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pth_file_gives_its_paths_in_order),
        cmocka_unit_test(a_record_gives_its_files_and_their_sizes),
        cmocka_unit_test(a_venvs_settings_are_read_in_any_order_and_case),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
