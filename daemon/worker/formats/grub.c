#include "formats/grub.h"

#include <errno.h>
#include <string.h>

#include "formats/grub-menu.h"
#include "formats/grub-test.h"
#include "formats/grub-words.h"

enum block_kind {
    BLOCK_FILE,
    BLOCK_IF,
    BLOCK_LOOP,
    BLOCK_BRACES,
};

struct block {
    enum block_kind kind;
    enum truth reached;     /* Whether the commands that are being read would run. */
    enum truth untaken;     /* For BLOCK_IF: whether no branch so far has been taken. */
    struct grub_item *item; /* The menu or the entry that the commands belong to. */
};

struct run {
    const struct grub_files *files;
    struct grub_scope scope;
    struct grub_item menu;
    ARRAY(struct grub_item *) items;
    struct block blocks[GRUB_DEPTH_MAX];
    struct block *block;
    int files_read;
    const char *problem;
};

static void run_script(struct run *run, const char *text);

static void run_fail(struct run *run, const char *problem)
{
    run->problem = run->problem ?: problem;
}

static void run_enter(struct run *run, struct block block)
{
    if (run->block + 1 == run->blocks + GRUB_DEPTH_MAX)
        run_fail(run, "grub.cfg is nested too deeply");
    else
        *++run->block = block;
}

static bool run_is_in(struct run *run, enum block_kind kind)
{
    if (run->block->kind != kind)
        run_fail(run, "grub.cfg is malformed");
    return run->block->kind == kind;
}

static void run_leave(struct run *run, enum block_kind kind)
{
    if (run_is_in(run, kind))
        run->block--;
}

/* What an entry or a submenu assigns takes effect only once that has been chosen. */
static void run_assign(struct run *run, const char *assignment)
{
    const char *name = pool_strndup(assignment, strcspn(assignment, "="));
    const char *value = text_after(assignment + strlen(name), "=") ?: "";
    const char *before = map_get(&run->scope.variables, name) ?: "";
    bool certain = run->block->reached == TRUTH_YES || text_equal(before, value);

    if (run->block->item == &run->menu)
        map_put(&run->scope.variables, name, certain ? value : GRUB_UNKNOWN);
}

/* Returns NULL if there is no such file, and also fails the run if there may be. */
static const char *run_read(struct run *run, const char *path)
{
    const char *text = NULL;

    if (!path_below(path, run->files->dir) || grub_is_unknown(path)) {
        run_fail(run, "grub.cfg reads a file outside its directory");
        return NULL;
    }

    int r = ++run->files_read > GRUB_FILES_MAX ? -EMFILE
                                               : run->files->read(run->files->data, path, &text);

    if (r < 0 && r != -ENOENT)
        run_fail(run, pool_printf("%s cannot be read (%s)", path, strerror(-r)));
    return r < 0 ? NULL : text;
}

static void run_load_env(struct run *run, struct strings words)
{
    const char *path = path_join(run->files->dir, "grubenv");
    struct map wanted = {0};

    for (size_t i = 1; i < words.count; i++) {
        if (strings_contain(STRINGS("-f", "--file"), words.items[i]) && i + 1 < words.count)
            path = words.items[++i];
        else if (*words.items[i] != '-')
            map_put(&wanted, words.items[i], "");
    }
    ARRAY_FOR_EACH (line, strings_split(run_read(run, path), "\n"))
        if (**line != '#' && strchr(*line, '=') &&
            (!wanted.count || map_get(&wanted, pool_strndup(*line, strcspn(*line, "=")))))
            run_assign(run, *line);
}

static void run_add_item(struct run *run, struct grub_item *item)
{
    if (run->items.count == BOOT_ENTRIES_MAX) {
        run_fail(run, "the menu has too many entries");
        return;
    }
    item->doubtful = run->block->reached != TRUTH_YES;
    ARRAY_PUSH(run->block->item->items, item);
    ARRAY_PUSH(run->items, item);
}

/* RHEL 8 keeps the options of its entries in a variable. */
static const char *run_expand(struct run *run, const char *text)
{
    struct strings words;

    if (!text || grub_read_command(&text, &run->scope, &words) == GRUB_END_FAULT)
        return NULL;
    return strings_join(words, " ");
}

static void run_blscfg(struct run *run)
{
    struct boot_entries entries = {0};
    int r = ++run->files_read > GRUB_FILES_MAX
                ? -EMFILE
                : run->files->list_entries(run->files->data, &entries);

    if (r < 0 && r != -ENOENT)
        run_fail(run, pool_printf("the entries in /boot/loader cannot be read (%s)", strerror(-r)));
    ARRAY_FOR_EACH (entry, entries)
        if (text_ends_with(entry->id, ".conf"))
            entry->id = pool_strndup(entry->id, strlen(entry->id) - strlen(".conf"));
    boot_entries_sort_as_grub(entries);
    ARRAY_FOR_EACH (entry, entries) {
        struct grub_item *item = POOL_NEW(struct grub_item);

        item->entry = *entry;
        item->entry.options = run_expand(run, entry->options);
        if (entry->image)
            run_add_item(run, item);
    }
}

/* Ubuntu's entries name one kernel in each of several branches. */
static void run_boot_command(struct run *run, struct strings words)
{
    struct boot_entry *entry = &run->block->item->entry;
    struct strings arguments = {words.items + 1, words.count - 1};

    if (text_after(words.items[0], "initrd")) {
        entry->initrd = strings_join(arguments, " ");
    } else if (!entry->image || run->block->reached == TRUTH_YES) {
        entry->image = arguments.items[0];
        entry->options = strings_join((struct strings){words.items + 2, words.count - 2}, " ");
    } else if (!text_equal(entry->image, arguments.items[0])) {
        entry->image = GRUB_UNKNOWN;
    }
}

static void run_simple(struct run *run, struct strings words)
{
    struct strings boot_commands =
        STRINGS("linux", "linuxefi", "linux16", "initrd", "initrdefi", "initrd16");
    const char *name = words.items[0], *argument = words.count > 1 ? words.items[1] : "";
    bool in_menu = run->block->item == &run->menu || run->block->item->is_submenu;

    if (name[strspn(name, ALPHANUMERIC "_")] == '=')
        run_assign(run, name);
    else if (text_equal(name, "set") || text_equal(name, "unset"))
        run_assign(run, argument);
    else if (words.count > 1 && strings_contain(boot_commands, name))
        run_boot_command(run, words);
    else if (in_menu && text_equal(name, "load_env"))
        run_load_env(run, words);
    else if (in_menu && strings_contain(STRINGS("blscfg", "bls_import"), name))
        run_blscfg(run);
    else if (in_menu && strings_contain(STRINGS("source", "."), name))
        run_script(run, run_read(run, argument) ?: "");
    else if (in_menu && strings_contain(STRINGS("configfile", "normal", "boot"), name))
        run_fail(run, pool_printf("grub.cfg may pass over its menu, with the command %s", name));
}

static void run_branch(struct run *run, enum truth condition)
{
    struct block *block = run->block;

    if (!run_is_in(run, BLOCK_IF))
        return;
    block->reached = MINIMUM(block->untaken, condition);
    block->untaken = MINIMUM(block->untaken, TRUTH_YES - condition);
}

static void run_command(struct run *run, struct strings words)
{
    while (words.count && strings_contain(STRINGS("then", "else", "do"), words.items[0])) {
        if (text_equal(words.items[0], "else"))
            run_branch(run, TRUTH_YES);
        words = (struct strings){words.items + 1, words.count - 1};
    }
    if (!words.count)
        return;

    const char *name = words.items[0];
    struct block outer = *run->block;

    if (text_equal(name, "if"))
        run_enter(run, (struct block){BLOCK_IF, .untaken = outer.reached, outer.item});
    if (text_equal(name, "if") || text_equal(name, "elif"))
        run_branch(run, grub_test((struct strings){words.items + 1, words.count - 1}, run->files));
    else if (strings_contain(STRINGS("for", "while", "until"), name))
        run_enter(run, (struct block){BLOCK_LOOP, MINIMUM(outer.reached, TRUTH_MAYBE),
                                      .item = outer.item});
    else if (text_equal(name, "fi") || text_equal(name, "done"))
        run_leave(run, text_equal(name, "fi") ? BLOCK_IF : BLOCK_LOOP);
    else if (outer.reached != TRUTH_NO)
        run_simple(run, words);
}

/* Calls are not followed, so the body of a function counts as something that may run. */
static void run_braces(struct run *run, struct strings words)
{
    struct block block = {BLOCK_BRACES, MINIMUM(run->block->reached, TRUTH_MAYBE),
                          .item = run->block->item};

    if (block.reached != TRUTH_NO && words.count &&
        strings_contain(STRINGS("menuentry", "submenu"), words.items[0])) {
        block = (struct block){BLOCK_BRACES, TRUTH_YES, .item = grub_item_new(words)};
        run_add_item(run, block.item);
    }
    run_enter(run, block);
}

static void run_script(struct run *run, const char *text)
{
    enum grub_end end = GRUB_END_LINE;

    run_enter(run, (struct block){BLOCK_FILE, run->block->reached, .item = run->block->item});
    while (!run->problem && end != GRUB_END_FILE) {
        struct strings words;

        end = grub_read_command(&text, &run->scope, &words);
        if (end == GRUB_END_FAULT) {
            run_fail(run, "grub.cfg is malformed, or its variables grow too large");
        } else if (end == GRUB_END_OPEN) {
            size_t keyword =
                words.count && strings_contain(STRINGS("then", "else"), words.items[0]);

            run_command(run, (struct strings){words.items, keyword});
            run_braces(run, keyword ? (struct strings){words.items + 1, words.count - 1} : words);
        } else {
            run_command(run, words);
        }
        if (end == GRUB_END_CLOSE)
            run_leave(run, BLOCK_BRACES);
    }
    run_leave(run, BLOCK_FILE);
}

static const struct boot_entry *run_choose(struct run *run)
{
    const char *choice = map_get(&run->scope.variables, "default") ?: "";
    const struct boot_entry *chosen = grub_menu_select(&run->menu, choice);

    if (grub_is_unknown(choice))
        run_fail(run, "GRUB's default depends on what it finds as it runs");
    if (!chosen)
        run_fail(run, pool_printf("GRUB's default, %s, selects no certain entry",
                                  shell_quote(*choice ? choice : "0")));
    return run->problem ? NULL : chosen;
}

struct grub_outcome grub_follow(const char *script, const struct grub_files *files)
{
    struct run *run = POOL_NEW(struct run);
    struct grub_outcome outcome = {0};

    *run = (struct run){files, .blocks = {{BLOCK_FILE, TRUTH_YES, .item = &run->menu}},
                        .block = run->blocks};
    ARRAY_FOR_EACH (name, strings_split("root cmdpath chosen grub_cpu grub_platform lockdown", " "))
        map_put(&run->scope.variables, *name, GRUB_UNKNOWN);
    map_put(&run->scope.variables, "prefix", files->dir);
    map_put(&run->scope.variables, "config_directory", files->dir);
    run_script(run, script);

    ARRAY_FOR_EACH (item, run->items) {
        struct boot_entry *entry = &(*item)->entry;

        /* The unknown part of a path is usually its disk, and the name still tells the kernel. */
        if (entry->image && grub_is_unknown(path_name(entry->image)))
            entry->image = NULL;
        if (!(*item)->is_submenu)
            ARRAY_PUSH(outcome.entries, *entry);
    }
    outcome.chosen = run_choose(run);
    outcome.problem = run->problem;
    return outcome;
}
