/* The catalog holds together, and its small languages read as they should. */
#include <string.h>

#include "catalog/catalog.h"
#include "unit.h"

TEST(every_component_answers_to_its_name)
{
    const struct component *component;

    CATALOG_FOR_EACH (component) {
        const char *aliases = component->aliases;
        assert_ptr_equal(catalog_find(component->name, component->kind), component);
        for (struct word alias; word_next(&aliases, &alias);)
            assert_ptr_equal(catalog_find(alias.text, component->kind), component);
        assert_int_equal(!component->function, component->call == CALL_NONE);
    }
}

TEST(every_soname_leads_back_to_its_library)
{
    for (const struct component *library = catalog_libraries; library->name; library++) {
        struct strings sonames = library_sonames(library, MAJORS_ANY);
        assert_true(sonames.count > 0);
        ARRAY_FOR_EACH (pattern, sonames) {
            const char *soname = strings_join(strings_split(*pattern, "*"), "2");
            assert_ptr_equal(catalog_find_library_file(soname), library);
            assert_ptr_equal(catalog_find(soname, KIND_ANY), library);
        }
    }
}

/* With a depth that is bounded, this also shows that no library needs itself. */
static void check_needs(const struct component *library, int depth)
{
    const char *needs = library->needs;

    assert_true(depth < 8);
    for (struct word word; word_next(&needs, &word);) {
        const struct component *need = catalog_find(word.text + (*word.text == '?'), KIND_LIBRARY);
        assert_non_null(need);
        check_needs(need, depth + 1);
    }
}

TEST(every_need_is_a_library)
{
    for (const struct component *library = catalog_libraries; library->name; library++)
        check_needs(library, 0);
}

TEST(sonames_tell_majors)
{
    static const char *const cases[][2] = {
        {"libcudart.so.11.0", "11"},       {"libcudart.so.10.2", "10"},
        {"libcudart.so.14", "14"},         {"libnvrtc.so.11.2.152", "11"},
        {"libcufft.so.11.2.1.3", "12"},    {"libcusolver.so.11", "11 or 12"},
        {"libcupti.so.11.8", "11"},        {"libnvrtc-builtins.so.12.9", "12"},
        {"libnvvm.so.4", "11 or later"},   {"libcupti.so.2025.2.1", "1 or later"},
        {"libcurand.so.10", "1 or later"},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        const struct component *library = catalog_find_library_file(cases[i][0]);
        const char *soname = library_soname_of(library, cases[i][0]);
        assert_string_equal(majors_text(library_soname_majors(library, soname)), cases[i][1]);
    }
}

TEST(look_alikes_are_no_libraries)
{
    static const char *const names[] = {
        "libcudart_stub.so", "libnvrtc.alt.so.13", "libcudart.so.12.bak", "libcudart.so.",
        "libcudart.so..12",  "libcudart.sox",      "libcudaq.so",         "libcuda.7",
    };

    for (size_t i = 0; i < LENGTH(names); i++)
        assert_null(catalog_find_library_file(names[i]));
}

TEST(words_are_spelt_for_a_major)
{
    const char *list = "new=13- old-cu#=11-12 always";

    assert_string_equal(strings_join(words_spell(list, majors_of(12)), " "), "old-cu12 always");
    assert_string_equal(strings_join(words_spell(list, MAJORS_ANY), " "),
                        "new old-cu12 old-cu11 always");
    assert_int_equal(words_match(list, "old-cu11"), majors_of(11));
    assert_int_equal(words_match(list, "old-cu13"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_component_answers_to_its_name),
        cmocka_unit_test(every_soname_leads_back_to_its_library),
        cmocka_unit_test(every_need_is_a_library),
        cmocka_unit_test(sonames_tell_majors),
        cmocka_unit_test(look_alikes_are_no_libraries),
        cmocka_unit_test(words_are_spelt_for_a_major),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
