/*
 * cudaq-complete WORD...: what may be typed at the end of a command line of cudaq.
 *
 * The words are those after "cudaq", and the last, which may be empty, is the one being typed. Each
 * line of output is a candidate, a tab and a description. In "--option=VALUE" a candidate stands
 * for the value alone. Where the shell knows better, there is one line instead: ":files",
 * ":directories", or ":command", a tab and the number of words that precede that command.
 */
#include <string.h>

#include "client/cli/options.h"
#include "common/text.h"
#include "packaging/completions/values.h"

#define COMMAND(name) extern const struct command name##_command;
#include "client/cli/commands.def"
#undef COMMAND

static const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "client/cli/commands.def"
};

/* What the finished words say. */
struct line {
    const char *command_name;
    const struct command *command;
    const struct command_option *pending; /* It awaits its value. */
    const char *kind;
    int dashes; /* The position of "--", or 0. */
};

static const struct command *command_find(const char *name)
{
    for (size_t i = 0; i < LENGTH(commands); i++)
        if (text_equal(commands[i]->name, name))
            return commands[i];
    return NULL;
}

/* Finds the option that @word spells, with or without "=VALUE". */
static const struct command_option *line_find_option(const struct line *line, const char *word)
{
    const struct command_option *tables[] = {line->command ? line->command->options : NULL,
                                             common_options};
    const char *name = text_after(pool_strndup(word, strcspn(word, "=")), "--");

    for (size_t i = 0; i < LENGTH(tables); i++)
        for (const struct command_option *option = tables[i]; option && option->name; option++)
            if (text_equal(option->name, name))
                return option;
    return NULL;
}

static void line_take_value(struct line *line, const char *value)
{
    if (text_equal(line->pending->name, "kind"))
        line->kind = value;
    line->pending = NULL;
}

static void line_take_word(struct line *line, const char *word, int position)
{
    const struct command_option *option = line_find_option(line, word);
    const char *sign = strchr(word, '=');

    if (line->pending) {
        line_take_value(line, word);
    } else if (text_equal(word, "--")) {
        line->dashes = position;
    } else if (option && option->type != OPTION_FLAG) {
        line->pending = option;
        if (sign)
            line_take_value(line, sign + 1);
    } else if (*word != '-' && !line->command_name) {
        line->command_name = word;
        line->command = command_find(word);
    }
}

static void offer_options(const struct command_option *options, const char *typed)
{
    for (; options && options->name; options++)
        offer(typed, pool_printf("--%s", options->name), options->help);
}

static void line_complete(const struct line *line, const char *typed)
{
    const struct command_option *option = line_find_option(line, typed);
    const char *sign = strchr(typed, '=');

    if (line->dashes && line->command && line->command->takes_tail) {
        printf(":command\t%d\n", line->dashes);
    } else if (line->pending) {
        offer_values(line->pending, typed);
    } else if (!line->dashes && option && sign) {
        offer_values(option, sign + 1);
    } else if (!line->dashes && *typed == '-') {
        offer_options(line->command ? line->command->options : NULL, typed);
        offer_options(common_options, typed);
    } else if (line->command) {
        offer_operands(line->command, line->kind, typed);
    } else if (!line->command_name || text_equal(line->command_name, "help")) {
        for (size_t i = 0; i < LENGTH(commands); i++)
            offer(typed, commands[i]->name, commands[i]->summary);
    }
}

int main(int argc, char **argv)
{
    struct line line = {0};

    for (int i = 1; i < argc - 1 && !line.dashes; i++)
        line_take_word(&line, argv[i], i);
    line_complete(&line, argc > 1 ? argv[argc - 1] : "");
    return EXIT_SUCCESS;
}
