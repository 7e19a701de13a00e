#include "formats/require.h"
#include "tests/unit/unit.h"

static bool holds(const char *text, const char *brand)
{
    const char *values[] = {"12.10", "535.183.01", "9.0", brand};
    struct require_expression expression;

    assert_null(require_parse(&expression, text));
    return require_holds(&expression, values);
}

TEST(versions_are_compared_as_numbers)
{
    static const char *const yes[] = {"cuda>=12.9",       "cuda>12",    "cuda<13",
                                      "cuda<=12.10.0",    "arch=9",     "arch!=9.1",
                                      "driver=535.183.1", "CUDA>=12.10"};
    static const char *const no[] = {"cuda=12.1", "cuda<=12", "cuda>12.10",
                                     "arch!=9",   "arch<9",   "driver>=99999999999999999999999"};

    for (size_t i = 0; i < LENGTH(yes); i++)
        assert_true(holds(yes[i], "tesla"));
    for (size_t i = 0; i < LENGTH(no); i++)
        assert_false(holds(no[i], "tesla"));
}

TEST(a_comma_binds_tighter_than_a_space)
{
    const char *text =
        " cuda>=13  brand=tesla,driver>=470,driver<471 brand=tesla,driver>=535,driver<536 ";

    assert_true(holds(text, "Tesla"));
    assert_false(holds(text, "geforce"));
    assert_true(holds("cuda>=12 cuda>=13,arch=1", NULL));
}

TEST(an_unknown_value_meets_no_term)
{
    assert_false(holds("brand=tesla brand!=tesla", NULL));
}

TEST(a_mistake_anywhere_is_an_error)
{
    static const char *const wrong[] = {
        "",         " ",         "cuda",        "cuda>=",    ">=12",          "cuda==12",
        "cuda=>12", "cuda>=12.", "cuda>=12..1", "cuda>=x",   "cuda>=-1",      "cuda >= 12",
        "cuda>=1,", "brand>a",   "brand=",      "brand=a=b", "cuda>=1 gpu=2", "cuda>=1\tarch>=1",
    };
    struct require_expression expression;

    for (size_t i = 0; i < LENGTH(wrong); i++)
        assert_non_null(require_parse(&expression, wrong[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(versions_are_compared_as_numbers),
        cmocka_unit_test(a_comma_binds_tighter_than_a_space),
        cmocka_unit_test(an_unknown_value_meets_no_term),
        cmocka_unit_test(a_mistake_anywhere_is_an_error),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
