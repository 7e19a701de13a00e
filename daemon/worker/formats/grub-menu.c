#include "formats/grub-menu.h"

#include <string.h>

struct grub_item *grub_item_new(struct strings words)
{
    static const char *const valued[] = {"--class", "--users", "--hotkey", "--source", "--id"};
    struct grub_item *item = POOL_NEW(struct grub_item);

    item->is_submenu = text_equal(words.items[0], "submenu");
    for (size_t i = 1; i < words.count; i++) {
        const char *word = words.items[i];

        if (text_after(word, "--id="))
            item->entry.id = text_after(word, "--id=");
        else if (text_equal(word, "--id") && i + 1 < words.count)
            item->entry.id = words.items[i + 1];
        else if (!text_after(word, "--") && !item->entry.title)
            item->entry.title = word;
        i += strings_contain((struct strings){(const char **)valued, LENGTH(valued)}, word);
    }
    return item;
}

/* Takes the first step of *@choice, in which ">>" stands for a ">" of a title. */
static const char *choice_take(const char **choice)
{
    struct buffer step = {0};
    const char *at = *choice;

    for (; *at && (*at != '>' || *++at == '>'); at++)
        buffer_append(&step, at, 1);
    *choice = at;
    return pool_take(&step);
}

static const struct grub_item *menu_find(const struct grub_item *menu, const char *step)
{
    uint64_t index = 0;
    bool by_index = !*step || text_to_number(step, UINT64_MAX, &index) == 0;

    for (size_t i = 0; i < menu->items.count; i++) {
        const struct grub_item *item = menu->items.items[i];
        bool selected =
            by_index ? i == index
                     : text_equal(item->entry.title, step) || text_equal(item->entry.id, step);

        if (item->doubtful && (selected || by_index))
            return NULL;
        if (selected)
            return item;
    }
    return NULL;
}

const struct boot_entry *grub_menu_select(const struct grub_item *menu, const char *choice)
{
    do
        menu = menu_find(menu, choice_take(&choice));
    while (menu && menu->is_submenu);
    return menu ? &menu->entry : NULL;
}
