/* cudaq check: will it run here? A line for each requirement, and a fix for each unmet one. */
#include "client/cli/guest.h"
#include "client/cli/result.h"
#include "common/text.h"

#define INDENT "           "

static void print_check(struct output *out, const cJSON *check)
{
    const char *status = json_get_string(check, "status");
    const char *mark = text_equal(status, "pass")      ? styled(out, STYLE_GOOD, "ok      ")
                       : text_equal(status, "warning") ? styled(out, STYLE_WARNING, "warning ")
                                                       : styled(out, STYLE_BAD, "FAILED  ");

    print_line(out, "%s \t%s: %s", mark, styled(out, STYLE_BOLD, json_get_string(check, "subject")),
               safe_field(check, "message"));
    print_fix(out, INDENT, json_get_string(check, "fix"));
}

static int check_print(UNUSED const struct invocation *invocation, const cJSON *result,
                       struct output *out)
{
    JSON_FOR_EACH (check, json_get(result, "checks"))
        print_check(out, check);
    return EXIT_YES;
}

const struct command check_command = {
    .name = "check",
    .operands = "[NAME[>=VERSION]...]",
    .summary = "Tell whether a program's needs are met here, and how to meet the rest",
    .examples = "cudaq check --cuda 12.4 cudart nvrtc cublas 'cudnn>=9'\n"
                "cudaq check --require 'cuda>=12.4 brand=tesla,driver>=535'\n"
                "cudaq check --launch --compile\n"
                "cudaq check --gpus 8\n"
                "cudaq check --reboot && systemctl reboot\n"
                "cudaq check --image pytorch/pytorch:latest\n",
    .options =
        (const struct command_option[]){
            {"cuda", OPTION_STRING, "VERSION", "The toolkit that the program was built with"},
            {"require", OPTION_STRINGS, "EXPR", "A requirement as in NVIDIA_REQUIRE_CUDA"},
            {"launch", OPTION_FLAG, NULL, "Run a tiny kernel on each visible GPU"},
            {"compile", OPTION_FLAG, NULL, "Have nvcc build a kernel for each visible GPU"},
            {"gpus", OPTION_INTEGER, "N", "At least this many GPUs must be usable"},
            {"reboot", OPTION_FLAG, NULL, "The driver must work after the next boot"},
            {"python", OPTION_STRING, "PATH", "Search this Python's wheels first"},
            IMAGE_OPTIONS,
            {"cdi", OPTION_FLAG, NULL, "Judge that image with a CDI spec, not cudaq-runtime"},
            {0},
        },
    .operand_param = "names",
    .prepare = guest_prepare,
    .is_yes = result_is_ok,
    .print = check_print,
};
