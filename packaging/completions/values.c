/* What fits is told by the placeholder in the help, such as FILE or NAME. */
#include "packaging/completions/values.h"

#include <string.h>
#include <strings.h>

#include "catalog/catalog.h"
#include "common/text.h"

/* Values that no table of cudaq's has, by their option. */
static const struct {
    const char *option;
    const char *words;
} choices[] = {
    {"shell", "sh fish"},
    {"format", "json oci docker"},
    {"devices", "all none"},
    {"capabilities", "all compute utility graphics video display ngx"},
};

void offer(const char *typed, const char *word, const char *description)
{
    if (strncasecmp(word, typed, strlen(typed)) == 0)
        printf("%s\t%s\n", word, description);
}

/* Returns whether @placeholder stands for a path. */
static bool offer_paths(const char *placeholder)
{
    if (strstr(placeholder, "DIR") || strstr(placeholder, "ROOTFS"))
        return puts(":directories");
    if (strstr(placeholder, "FILE") || strstr(placeholder, "PATH"))
        return puts(":files");
    return false;
}

/* An option's help names the kinds that it takes. */
static void offer_kinds(const struct command_option *option, const char *typed)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        if (strstr(option->help, kind_name(kind)))
            offer(typed, kind_name(kind), "");
}

/* In a list, the last item is completed. */
static void offer_words(const char *text, const char *typed)
{
    struct strings words = strings_split(text, " ");
    const char *comma = strrchr(typed, ',');

    ARRAY_FOR_EACH (word, words)
        offer(typed, pool_printf("%.*s%s", comma ? (int)(comma + 1 - typed) : 0, typed, *word), "");
}

void offer_values(const struct command_option *option, const char *typed)
{
    if (!option->value || offer_paths(option->value))
        return;
    if (text_equal(option->name, "kind"))
        offer_kinds(option, typed);
    for (size_t i = 0; i < LENGTH(choices); i++)
        if (text_equal(option->name, choices[i].option))
            offer_words(choices[i].words, typed);
}

/* Sonames are offered only once "lib" is typed, or they would double the list. */
static void offer_sonames(const struct component *library, const char *typed)
{
    struct strings sonames = library_sonames(library, MAJORS_ANY);

    ARRAY_FOR_EACH (soname, sonames)
        if (text_after(typed, "lib") && !strchr(*soname, '*'))
            offer(typed, *soname, library->name);
}

/* The catalog takes some names for several kinds, as a library's for its headers. */
static void offer_names(enum kind kind, const char *typed)
{
    struct strings offered = {0};
    const struct component *component;

    CATALOG_FOR_EACH (component) {
        const struct component *found = catalog_find(component->name, kind);

        if (!found || !strings_add(&offered, component->name))
            continue;
        offer(typed, component->name, kind_name(found->kind));
        if (found->kind == KIND_LIBRARY)
            offer_sonames(found, typed);
    }
}

void offer_operands(const struct command *command, const char *kind_text, const char *typed)
{
    enum kind kind;

    if (!command->operands || offer_paths(command->operands))
        return;
    if (strstr(command->operands, "NAME") && kind_parse(kind_text, &kind))
        offer_names(kind, typed);
    if (strstr(command->operands, "ENGINE"))
        offer_words("docker containerd crio podman kubernetes", typed);
}
