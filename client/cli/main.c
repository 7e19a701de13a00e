/* cudaq: arguments in, text out. This file finds the command and prints the help. */
#include "build-config.h"
#include "client/cli/launcher.h"
#include "client/cli/options.h"
#include "client/cli/streams.h"

#define COMMAND(name) extern const struct command name##_command;
#include "client/cli/commands.def"
#undef COMMAND

static const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "client/cli/commands.def"
};

static void help_print_options(struct output *out, const char *title,
                               const struct command_option *options)
{
    if (options)
        print_line(out, "\n%s", styled(out, STYLE_BOLD, title));
    for (; options && options->name; options++) {
        const char *usage = pool_printf("--%s %s", options->name, options->value ?: "");
        print_line(out, "  %-22s \t%s", usage, options->help);
    }
}

static void help_print_overview(struct output *out)
{
    print_line(out, "Usage: \tcudaq COMMAND [OPTION...]");
    print_line(out, "\nTells where CUDA is on this machine, and whether it works.");
    print_line(out, "\n%s", styled(out, STYLE_BOLD, "Commands:"));
    for (size_t i = 0; i < LENGTH(commands); i++)
        print_line(out, "  %-9s \t%s", commands[i]->name, commands[i]->summary);
    help_print_options(out, "Options for all commands:", common_options);
    print_line(
        out,
        "\nExit status: \t0 yes, 1 no, 2 wrong usage or unknown name, 3 no answer could be had.");
    print_line(out, "\"cudaq COMMAND --help\" shows a command's options, with examples.");
}

static void help_print_command(struct output *out, const struct command *command)
{
    print_line(out, "Usage: \tcudaq %s [OPTION...]%s%s", command->name,
               command->operands ? " " : "", command->operands ?: "");
    print_line(out, "\n%s", command->summary);
    help_print_options(out, "Options:", command->options);
    help_print_options(out, "Options for all commands:", common_options);
    print_line(out, "\n%s", styled(out, STYLE_BOLD, "Examples:"));
    print_lines(out, "  ", command->examples);
}

static int help_print(const struct command *command)
{
    struct output out = output_for(stdout);

    if (command)
        help_print_command(&out, command);
    else
        help_print_overview(&out);
    return EXIT_YES;
}

static int command_find(const char *name, const struct command **command)
{
    for (size_t i = 0; i < LENGTH(commands); i++) {
        if (text_equal(commands[i]->name, name)) {
            *command = commands[i];
            return EXIT_YES;
        }
    }
    return cli_fail(EXIT_USAGE, "unknown command \"%s\"; see cudaq --help", name);
}

static int invocation_run(struct invocation *invocation, int argc, char **argv)
{
    int index = options_find_command(argc, argv);
    int status;

    if (index && text_equal(argv[index], "help")) {
        status = argv[index + 1] ? command_find(argv[index + 1], &invocation->command) : EXIT_YES;
        return status ? status : help_print(invocation->command);
    }
    if ((index && (status = command_find(argv[index], &invocation->command))) ||
        (status = options_parse(invocation, argc, argv, index)))
        return status;

    const struct command *command = invocation->command;
    if (json_get_bool(invocation->local, "help"))
        return help_print(command);
    if (json_get_bool(invocation->local, "version"))
        return puts("cudaq " PROJECT_VERSION) < 0 ? EXIT_NO_ANSWER : EXIT_YES;
    if (!command) {
        help_print_overview(output_stderr());
        return EXIT_USAGE;
    }

    for (int i = 0; i < argc; i++)
        if (i != index)
            ARRAY_PUSH(invocation->words, argv[i]);
    invocation->method = command->name;
    if ((status = options_make_client(invocation)) ||
        (command->prepare && (status = command->prepare(invocation))))
        return status;
    return command->run ? command->run(invocation) : command_run(invocation);
}

int main(int argc, char **argv)
{
    struct invocation invocation = {0};

    streams_guard();
    pool_serve_json();
    launcher_restore_path();

    int status = invocation_run(&invocation, argc, argv);
    cudaq_client_free(invocation.client);
    return streams_finish(status);
}
