#include "formats/require.h"

#include <string.h>
#include <strings.h>

#include "common/text.h"
#include "common/version.h"

#define SIGNS "<>=!"
#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const char *const key_names[REQUIRE_KEY_COUNT] = {"cuda", "driver", "arch", "brand"};

/* Indexed by the set of orders. */
static const char *const comparisons[] = {
    [ORDER_BELOW] = "<",
    [ORDER_EQUAL] = "=",
    [ORDER_ABOVE] = ">",
    [ORDER_BELOW | ORDER_EQUAL] = "<=",
    [ORDER_ABOVE | ORDER_EQUAL] = ">=",
    [ORDER_BELOW | ORDER_ABOVE] = "!=",
};

const char *require_key_name(enum require_key key)
{
    return key_names[key];
}

int require_compare(const char *a, const char *b)
{
    struct strings left = strings_split(a, ".");
    struct strings right = strings_split(b, ".");
    int order = 0;

    for (size_t i = 0; !order && i < MAXIMUM(left.count, right.count); i++)
        order = version_compare(i < left.count ? left.items[i] : "0",
                                i < right.count ? right.items[i] : "0");
    return order;
}

static const char *term_check_value(const struct require_term *term)
{
    if (term->key != REQUIRE_BRAND)
        return version_is_numbers(term->value) ? NULL : "does not end in a version";
    if (term->orders != ORDER_EQUAL && term->orders != (ORDER_BELOW | ORDER_ABOVE))
        return "orders brands, which take only = and !=";
    return *term->value && !term->value[strspn(term->value, LETTERS DIGITS "_")]
               ? NULL
               : "does not end in a brand";
}

static const char *term_parse(struct require_term *term, const char *text)
{
    const char *key = pool_strndup(text, strcspn(text, SIGNS));
    const char *sign = pool_strndup(text + strlen(key), strspn(text + strlen(key), SIGNS));

    *term = (struct require_term){.text = text, .value = text + strlen(key) + strlen(sign)};
    while (term->key < REQUIRE_KEY_COUNT && strcasecmp(key, key_names[term->key]) != 0)
        term->key++;
    while (term->orders < LENGTH(comparisons) && !text_equal(sign, comparisons[term->orders]))
        term->orders++;

    if (term->key == REQUIRE_KEY_COUNT)
        return "does not start with cuda, driver, arch or brand";
    if (term->orders == LENGTH(comparisons))
        return "has none of =, !=, <, <=, > and >=";
    return term_check_value(term);
}

static const char *terms_parse(struct require_terms *terms, const char *text)
{
    struct strings words = strings_split(text, ",");

    ARRAY_FOR_EACH (word, words) {
        struct require_term term;

        if (!**word)
            return pool_printf("'%s' has a comma with no term beside it", text);

        const char *problem = term_parse(&term, *word);
        if (problem)
            return pool_printf("'%s' %s", *word, problem);
        ARRAY_PUSH(*terms, term);
    }
    return NULL;
}

const char *require_parse(struct require_expression *expression, const char *text)
{
    struct strings words = strings_split(text, " ");

    *expression = (struct require_expression){0};
    ARRAY_FOR_EACH (word, words) {
        struct require_terms terms = {0};
        const char *problem = **word ? terms_parse(&terms, *word) : NULL;

        if (problem)
            return problem;
        if (terms.count)
            ARRAY_PUSH(expression->alternatives, terms);
    }
    return expression->alternatives.count ? NULL : "it is empty";
}

bool require_mentions(const struct require_expression *expression, enum require_key key)
{
    ARRAY_FOR_EACH (terms, expression->alternatives)
        ARRAY_FOR_EACH (term, *terms)
            if (term->key == key)
                return true;
    return false;
}

static bool term_holds(const struct require_term *term, const char *value)
{
    if (!value)
        return false;

    int order = term->key == REQUIRE_BRAND ? strcasecmp(value, term->value)
                                           : require_compare(value, term->value);
    return term->orders & (order < 0 ? ORDER_BELOW : order > 0 ? ORDER_ABOVE : ORDER_EQUAL);
}

bool require_holds(const struct require_expression *expression, const char *const *values)
{
    ARRAY_FOR_EACH (terms, expression->alternatives) {
        bool holds = true;

        ARRAY_FOR_EACH (term, *terms)
            holds &= term_holds(term, values[term->key]);
        if (holds)
            return true;
    }
    return false;
}
