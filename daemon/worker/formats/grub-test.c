#include "formats/grub-test.h"

#include <errno.h>

#include "formats/grub-words.h"

static enum truth truth_of(bool holds)
{
    return holds ? TRUTH_YES : TRUTH_NO;
}

/* Other paths are on a partition of GRUB's choice. */
static enum truth test_file(const struct grub_files *files, const char *path, bool filled)
{
    const char *text;

    if (!path_below(path, files->dir))
        return TRUTH_MAYBE;

    int r = files->read(files->data, path, &text);

    if (r < 0)
        return r == -ENOENT ? TRUTH_NO : TRUTH_MAYBE;
    return truth_of(!filled || *text);
}

static enum truth test_term(const char **words, size_t count, const struct grub_files *files)
{
    for (size_t i = 0; i < count; i++)
        if (grub_is_unknown(words[i]))
            return TRUTH_MAYBE;
    if (count <= 1)
        return truth_of(count && *words[0]);
    if (count == 2 && (text_equal(words[0], "-n") || text_equal(words[0], "-z")))
        return truth_of(!*words[1] == text_equal(words[0], "-z"));
    if (count == 2 && strings_contain(STRINGS("-e", "-f", "-s"), words[0]))
        return test_file(files, words[1], text_equal(words[0], "-s"));
    if (count == 3 && strings_contain(STRINGS("=", "==", "!="), words[1]))
        return truth_of(text_equal(words[0], words[2]) != text_equal(words[1], "!="));
    return TRUTH_MAYBE;
}

/* GRUB's releases disagree on whether -a binds tighter than -o, so a mix of them is unknown. */
static enum truth test_expression(struct strings words, const struct grub_files *files)
{
    bool any = strings_contain(words, "-o");
    enum truth truth = truth_of(!any);

    if ((any && strings_contain(words, "-a")) || strings_contain(words, "("))
        return TRUTH_MAYBE;
    for (size_t start = 0, end = 0; end <= words.count; end++) {
        if (end < words.count && !text_equal(words.items[end], any ? "-o" : "-a"))
            continue;

        bool negated = end - start > 1 && text_equal(words.items[start], "!");
        enum truth term = test_term(words.items + start + negated, end - start - negated, files);

        term = negated ? TRUTH_YES - term : term;
        truth = any ? MAXIMUM(truth, term) : MINIMUM(truth, term);
        start = end + 1;
    }
    return truth;
}

enum truth grub_test(struct strings words, const struct grub_files *files)
{
    const char *name = words.count ? words.items[0] : "";

    if (text_equal(name, "true") || text_equal(name, "false"))
        return truth_of(text_equal(name, "true"));
    if (text_equal(name, "test"))
        return test_expression((struct strings){words.items + 1, words.count - 1}, files);
    if (text_equal(name, "[") && text_equal(words.items[words.count - 1], "]"))
        return test_expression((struct strings){words.items + 1, words.count - 2}, files);
    return TRUTH_MAYBE;
}
