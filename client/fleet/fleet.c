/* cudaq-fleet: what "cudaq fleet" runs. It takes the same arguments. */
#include "build-config.h"
#include "client/cli/guest.h"
#include "client/cli/options.h"
#include "client/cli/saved.h"
#include "client/cli/streams.h"
#include "client/fleet/files.h"
#include "client/fleet/report.h"
#include "client/fleet/series.h"
#include "client/fleet/summary.h"
#include "common/process.h"
#include "common/version.h"

#define WATCH_FILES_SECONDS 2
#define WATCH_SERVER_SECONDS 15

/* What the options say. It is made once, however often a watch asks. */
struct fleet {
    struct invocation *invocation;
    struct endpoint endpoint;
    struct demands demands;
};

static int fleet_check(const struct invocation *invocation)
{
    static const char *const for_one_machine[] = {"root", "env", "socket"};
    static const char *const for_server[] = {"token-file", "header",  "ca-file", "match",
                                             "host-label", "max-age", "lookback"};
    const char *minimum = json_get_string(invocation->local, "min-driver");
    bool has_server = json_get(invocation->local, "prometheus");
    bool has_image = json_get(invocation->params, "image");

    for (size_t i = 0; !has_image && i < LENGTH(for_one_machine); i++)
        if (json_get(invocation->local, for_one_machine[i]))
            cli_warn("fleet ignores --%s: it only reads what hosts have reported",
                     for_one_machine[i]);
    if (has_server == (invocation->extras.count > 0))
        return cli_fail(EXIT_USAGE, "fleet needs either files or --prometheus URL");
    if (json_get_bool(invocation->local, "watch") &&
        strings_contain(invocation->extras, STANDARD_INPUT))
        return cli_fail(EXIT_USAGE, "--watch cannot read the standard input again");
    if (!has_image && json_get(invocation->params, "image_env"))
        return cli_fail(EXIT_USAGE, "--image-env needs --image");
    if (minimum && !version_is_numbers(minimum))
        return cli_fail(EXIT_USAGE, "--min-driver needs a version such as 580.95.05, not \"%s\"",
                        minimum);
    for (size_t i = 0; !has_server && i < LENGTH(for_server); i++)
        if (json_get(invocation->local, for_server[i]))
            return cli_fail(EXIT_USAGE, "--%s needs --prometheus", for_server[i]);
    return EXIT_YES;
}

/* "check" reads the image. Its verdict on this machine, which may have no driver, goes unused. */
static int workload_read_image(struct workload *workload, struct invocation *invocation)
{
    cJSON *result = NULL;

    invocation->method = "check";

    int status = guest_prepare(invocation) ?: command_ask(invocation, &result);
    if (status != EXIT_YES)
        return status;
    if (!json_get(result, "image"))
        return cli_fail(EXIT_NO_ANSWER, "cudaq-worker is too old to tell what an image needs");
    workload_add_image(workload, json_get_string(invocation->params, "image"),
                       json_get(result, "image"));
    return EXIT_YES;
}

static int fleet_read_workload(struct fleet *fleet)
{
    struct invocation *invocation = fleet->invocation;
    const cJSON *texts = json_get(invocation->local, "require");
    bool has_image = json_get(invocation->params, "image");

    if (!texts && !has_image)
        return EXIT_YES;

    struct workload *workload = POOL_NEW(struct workload);
    JSON_FOR_EACH (text, texts) {
        const char *fault = workload_require(workload, text->valuestring);

        if (fault)
            return cli_fail(EXIT_USAGE, "--require \"%s\" is not understood: %s", text->valuestring,
                            fault);
    }
    fleet->demands.workload = workload;
    return has_image ? workload_read_image(workload, invocation) : EXIT_YES;
}

static int fleet_init(struct fleet *fleet, struct invocation *invocation)
{
    int status = fleet_check(invocation);

    *fleet = (struct fleet){invocation};
    fleet->demands.minimum = json_get_string(invocation->local, "min-driver");
    if (status == EXIT_YES && !invocation->extras.count)
        status = endpoint_init(&fleet->endpoint, invocation->local);
    return status ?: fleet_read_workload(fleet);
}

static int fleet_ask(const struct fleet *fleet, cJSON **summary)
{
    const struct invocation *invocation = fleet->invocation;
    struct hosts hosts = {0};
    int status = invocation->extras.count
                     ? hosts_read_files(&hosts, invocation->extras)
                     : hosts_read_series(&hosts, &fleet->endpoint, invocation->local,
                                         fleet->demands.workload);

    if (status == EXIT_YES)
        *summary = summary_new(&hosts, fleet->demands);
    return status;
}

/* Prints each new summary. After the first one, a failing source does not end the watch. */
static int fleet_watch(const struct fleet *fleet)
{
    const struct invocation *invocation = fleet->invocation;
    CLEANUP(buffer_deinit) struct buffer last = {0};

    for (;;) {
        const void *mark = pool_mark();
        cJSON *summary = NULL;
        int status = fleet_ask(fleet, &summary);

        if (status != EXIT_YES && !last.data)
            return status;
        if (status == EXIT_YES && json_remember(&last, summary) &&
            command_emit(invocation, summary) > EXIT_NO)
            return EXIT_NO_ANSWER;
        pool_release(mark);
        sleep(invocation->extras.count ? WATCH_FILES_SECONDS : WATCH_SERVER_SECONDS);
    }
}

static int fleet_help(void)
{
    CLEANUP(freep) char *program = process_find_helper(NULL, ".", "cudaq");

    if (program)
        execl(program, program, "fleet", "--help", NULL);
    return cli_fail(EXIT_NO_ANSWER, "cannot run cudaq fleet --help: %m");
}

static int fleet_main(struct invocation *invocation, int argc, char **argv)
{
    int status = options_parse(invocation, argc, argv, 0);
    cJSON *summary = NULL;
    struct fleet fleet;

    if (status != EXIT_YES)
        return status;
    if (json_get_bool(invocation->local, "help"))
        return fleet_help();
    if (json_get_bool(invocation->local, "version"))
        return puts("cudaq-fleet " PROJECT_VERSION) < 0 ? EXIT_NO_ANSWER : EXIT_YES;

    /* Only --image uses the client, but making it also checks the options for all commands. */
    if ((status = options_make_client(invocation)) || (status = fleet_init(&fleet, invocation)))
        return status;
    if (json_get_bool(invocation->local, "watch"))
        return fleet_watch(&fleet);
    status = fleet_ask(&fleet, &summary);
    return status == EXIT_YES ? command_emit(invocation, summary) : status;
}

int main(int argc, char **argv)
{
    struct command command = fleet_command;
    struct invocation invocation = {.command = &command};

    streams_guard();
    pool_serve_json();
    command.is_yes = summary_is_yes;
    command.print = report_print;

    int status = fleet_main(&invocation, argc, argv);
    cudaq_client_free(invocation.client);
    return streams_finish(status);
}
