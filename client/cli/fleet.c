/* cudaq fleet: hands over to cudaq-fleet, so that no other command pays for loading libcurl. */
#include <errno.h>

#include "client/cli/command.h"
#include "common/process.h"

static int fleet_run(struct invocation *invocation)
{
    CLEANUP(freep) char *program = process_find_helper(NULL, ".", "cudaq-fleet");
    struct strings words = invocation->words;

    if (!program)
        return cli_fail(EXIT_NO_ANSWER, "out of memory");
    words.items[0] = program;
    ARRAY_PUSH(words, NULL);

    execv(program, (char *const *)words.items);
    if (errno == ENOENT)
        return cli_fail(EXIT_NO_ANSWER,
                        "fleet needs %s: use the tarball, the packages cudaq and cudaq-http, or a "
                        "build with -DCUDAQD_HTTP=ON",
                        path_tidy(program));
    return cli_fail(EXIT_NO_ANSWER, "cannot run %s: %m", program);
}

const struct command fleet_command = {
    .name = "fleet",
    .operands = "[FILE...]",
    .summary = "Tell which driver runs on many hosts, and which hosts need attention",
    .examples = "cudaq fleet --prometheus http://localhost:9090\n"
                "cudaq fleet --prometheus http://localhost:9090 --min-driver 580.95.05\n"
                "cudaq fleet --prometheus http://localhost:9090 --require 'cuda>=12.8,arch>=9'\n"
                "cudaq fleet --prometheus http://localhost:9090 --image pytorch/pytorch:latest\n"
                "ansible all -a 'cudaq driver --json' --tree hosts; cudaq fleet hosts\n"
                "pdsh -w 'gpu[1-64]' cudaq driver --json 2>&1 | cudaq fleet -\n",
    .options =
        (const struct command_option[]){
            {"min-driver", OPTION_STRING, "VERSION", "Also list the hosts below this version",
             .local = true},
            {"require", OPTION_STRINGS, "EXPR", "Also list the hosts where this does not hold",
             .local = true},
            {"image", OPTION_STRING, "REF", "Also list the hosts that cannot run this image"},
            {"image-env", OPTION_STRINGS, "NAME=VALUE", "Start that image with this variable",
             "image_env"},
            {"all", OPTION_FLAG, NULL, "List every such host, even on a terminal", .local = true},
            {"prometheus", OPTION_STRING, "URL", "Ask this server, in place of files",
             .local = true},
            {"token-file", OPTION_STRING, "FILE", "Send the bearer token in FILE", .local = true},
            {"header", OPTION_STRINGS, "HEADER", "Send 'Name: value', or each line of @FILE",
             .local = true},
            {"ca-file", OPTION_STRING, "FILE", "Trust only the certificates in FILE",
             .local = true},
            {"match", OPTION_STRINGS, "MATCHER", "Only these series, such as job=\"gpu\"",
             .local = true},
            {"host-label", OPTION_STRING, "LABEL", "The label that names a host (instance)",
             .local = true},
            {"max-age", OPTION_INTEGER, "SECONDS", "An older textfile is silent (300)",
             .local = true},
            {"lookback", OPTION_INTEGER, "SECONDS", "Miss the hosts seen this recently (3600)",
             .local = true},
            {0},
        },
    .run = fleet_run,
};
