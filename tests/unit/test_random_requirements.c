/* Bounds, markers and requirements that are made at random, with what they must mean. */
#include "formats/markers.h"
#include "formats/metadata.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

/* A version of three parts, each below 12, as one number. */
#define BASE 12

static const char *version_text(unsigned version)
{
    return pool_printf("%u.%u.%u", version / BASE / BASE, version / BASE % BASE, version % BASE);
}

static const char *blanks(void)
{
    return RANDOM_OF("", " ", "  ", "\t");
}

/* Returns a bound near @version, and clears *@holds unless that version meets it. */
static const char *random_bound(unsigned version, bool *holds)
{
    static const char *const signs[] = {"<", "<=", "==", "!=", ">=", ">", "~="};
    unsigned other = version + random_below(2 * BASE + 1) - BASE;
    bool same_minor = version / BASE == other / BASE;
    const bool truths[] = {(version < other),
                           version <= other,
                           version == other,
                           version != other,
                           version >= other,
                           (version > other),
                           version >= other && same_minor};
    unsigned choice = random_below(LENGTH(signs) + 1);

    if (choice == LENGTH(signs)) {
        *holds &= same_minor;
        return pool_printf("==%u.%u.*", other / BASE / BASE, other / BASE % BASE);
    }
    *holds &= truths[choice];
    return pool_printf("%s%s%s", signs[choice], RANDOM_OF("", " "), version_text(other));
}

static const char *random_bounds(unsigned version, bool *holds)
{
    struct strings parts = {0};

    *holds = true;
    do
        ARRAY_PUSH(parts, random_bound(version, holds));
    while (random_below(2));
    return strings_join(parts, RANDOM_OF(",", ", "));
}

static unsigned random_version(void)
{
    return BASE + random_below(BASE * BASE * (BASE - 1));
}

TEST(bounds_agree_with_arithmetic_and_survive_being_spelt)
{
    for (int round = 0; round < ROUNDS; round++) {
        unsigned version = random_version();
        struct bounds bounds, again;
        bool holds;

        assert_true(bounds_parse(&bounds, random_bounds(version, &holds), SIGNS_OF_WHEELS));
        assert_int_equal(bounds_judge(bounds, version_text(version)), holds);
        assert_true(bounds_parse(&again, bounds_text(bounds), SIGNS_OF_WHEELS));
        assert_int_equal(bounds_judge(again, version_text(version)), holds);
    }
}

static const char *random_comparison(bool *holds)
{
    static const struct {
        const char *name, *sign, *value;
        bool holds;
    } rows[] = {
        {"sys_platform", "==", "linux", true},
        {"sys_platform", "!=", "linux", false},
        {"os_name", "==", "nt", false},
        {"platform_machine", "!=", "aarch64", true},
        {"python_version", ">=", "3.9", true},
        {"python_version", "<", "3.10", false},
        {"extra", "==", "With_CUDA", true},
        {"platform_machine", " in ", "arm64", false},
        {"platform_machine", " not in ", "arm64", true},
    };
    unsigned i = random_below(LENGTH(rows));
    const char *quote = RANDOM_OF("'", "\"");

    *holds = rows[i].holds;
    return pool_printf("%s%s%s%s%s%s%s", rows[i].name, blanks(), rows[i].sign, blanks(), quote,
                       rows[i].value, quote);
}

/* "and" binds tighter than "or". */
static const char *random_marker(int depth, bool *holds)
{
    struct strings alternatives = {0};

    *holds = false;
    do {
        struct strings terms = {0};
        bool all = true, term;

        do {
            ARRAY_PUSH(terms, depth && !random_below(3)
                                  ? pool_printf("(%s)", random_marker(depth - 1, &term))
                                  : random_comparison(&term));
            all &= term;
        } while (!random_below(3));
        ARRAY_PUSH(alternatives, strings_join(terms, " and "));
        *holds |= all;
    } while (!random_below(3));
    return strings_join(alternatives, " or ");
}

static const struct marker_values values = {"3.12", "x86_64", "with-cuda"};

TEST(markers_agree_with_logic)
{
    for (int round = 0; round < ROUNDS; round++) {
        bool holds;
        const char *marker = random_marker(4, &holds);

        assert_int_equal(marker_holds(marker, &values), holds);
        assert_false(marker_holds(pool_printf("(%s", marker), &values));
    }
}

TEST(a_requirement_is_read_however_it_is_spelt)
{
    for (int round = 0; round < ROUNDS; round++) {
        unsigned version = random_version();
        bool fits, applies;
        const char *bounds = random_bounds(version, &fits), *marker = random_marker(1, &applies);
        const char *name = random_case(RANDOM_OF("nvidia-cudnn", "nvidia_cudnn", "nvidia.cudnn"));
        const char *end = RANDOM_OF("\n", "\r\n");
        const char *field = pool_printf(
            "%s %s[a,%sb]%s%s%s;%s%s", random_case("Requires-Dist:"), name, blanks(), blanks(),
            random_below(2) ? pool_printf("(%s)", bounds) : bounds, blanks(), blanks(), marker);
        struct requirements found = metadata_requirements(
            strings_join(STRINGS("Name: x", field, "", "Requires-Dist: only-prose"), end));

        assert_int_equal(found.count, 1);
        assert_string_equal(found.items->name, "nvidia-cudnn");
        assert_string_equal(strings_join(found.items->extras, " "), "a b");
        assert_int_equal(bounds_judge(found.items->bounds, version_text(version)), fits);
        assert_int_equal(marker_holds(found.items->marker, &values), applies);

        struct requirement conda = conda_requirement(
            pool_printf("cudnn %s cuda*", strings_join(strings_split(bounds, " "), "")));
        assert_int_equal(bounds_judge(conda.bounds, version_text(version)), fits);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_agree_with_arithmetic_and_survive_being_spelt),
        cmocka_unit_test(markers_agree_with_logic),
        cmocka_unit_test(a_requirement_is_read_however_it_is_spelt),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
