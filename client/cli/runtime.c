/* cudaq runtime: prints the lines that register cudaq-runtime with an engine. It changes no file.
 */
#include <string.h>

#include "client/cli/command.h"
#include "common/process.h"

#define CONTAINERD_FILE "/etc/containerd/config.toml"
#define CONTAINERD_SIZE_MAX (1024 * 1024)

struct registration {
    const char *name;
    const char *path; /* As a string of JSON, which TOML reads too. */
    bool is_default;
};

static const char *docker_lines(const struct registration *runtime)
{
    return pool_printf(
        "{\n%s  \"runtimes\": {\n    \"%s\": {\"path\": %s}\n  }\n}\n",
        runtime->is_default ? pool_printf("  \"default-runtime\": \"%s\",\n", runtime->name) : "",
        runtime->name, runtime->path);
}

/* The lines of containerd's present file, without their blanks and comments. */
static struct strings containerd_settings(void)
{
    struct buffer text = {0};
    struct strings settings = {0};

    buffer_read_file(&text, CONTAINERD_FILE, CONTAINERD_SIZE_MAX);
    ARRAY_FOR_EACH (line, strings_split(pool_take(&text), "\n"))
        ARRAY_PUSH(settings,
                   strings_join(strings_split(strings_split(*line, "#").items[0], " \t\r"), ""));
    return settings;
}

/* A runtime whose cgroup driver is not the kubelet's starts no pod, so the present one is kept. */
static const char *containerd_lines(const struct registration *runtime)
{
    struct strings settings = containerd_settings();
    bool modern = strings_contain(settings, "version=3") || strings_contain(settings, "version=4");
    const char *table =
        pool_printf("plugins.\"%s\".containerd",
                    modern ? "io.containerd.cri.v1.runtime" : "io.containerd.grpc.v1.cri");
    struct buffer out = {0};

    if (!modern && !strings_contain(settings, "version=2"))
        buffer_puts(&out, "version = 2\n\n");
    if (runtime->is_default)
        buffer_printf(&out, "[%s]\ndefault_runtime_name = \"%s\"\n\n", table, runtime->name);
    buffer_printf(&out, "[%s.runtimes.%s]\nruntime_type = \"io.containerd.runc.v2\"\n", table,
                  runtime->name);
    buffer_puts(&out, "container_annotations = [\"cdi.k8s.io/*\"]\n\n");
    buffer_printf(&out, "[%s.runtimes.%s.options]\nBinaryName = %s\n", table, runtime->name,
                  runtime->path);
    if (strings_contain(settings, "SystemdCgroup=true"))
        buffer_puts(&out, "SystemdCgroup = true\n");
    return pool_take(&out);
}

static const char *crio_lines(const struct registration *runtime)
{
    return pool_printf(
        "%s[crio.runtime.runtimes.%s]\nruntime_path = %s\nruntime_type = \"oci\"\n",
        runtime->is_default
            ? pool_printf("[crio.runtime]\ndefault_runtime = \"%s\"\n\n", runtime->name)
            : "",
        runtime->name, runtime->path);
}

/* podman reads a runtime's errors from a log only if it knows the runtime by name. */
static const char *podman_lines(const struct registration *runtime)
{
    return pool_printf("[engine]\n%sruntime_supports_json = [\"%s\", \"crun\", \"runc\", \"kata\", "
                       "\"runsc\", \"krun\"]\n\n"
                       "[engine.runtimes]\n%s = [%s]\n",
                       runtime->is_default ? pool_printf("runtime = \"%s\"\n", runtime->name) : "",
                       runtime->name, runtime->name, runtime->path);
}

static const char *kubernetes_lines(const struct registration *runtime)
{
    return pool_printf("apiVersion: node.k8s.io/v1\nkind: RuntimeClass\nmetadata:\n  name: "
                       "\"%s\"\nhandler: \"%s\"\n",
                       runtime->name, runtime->name);
}

static const struct engine {
    const char *name;
    const char *(*lines)(const struct registration *runtime);
    const char *advice;
} engines[] = {
    {"docker", docker_lines, "merge this into /etc/docker/daemon.json, and restart Docker"},
    {"containerd", containerd_lines, "merge this into " CONTAINERD_FILE ", and restart containerd"},
    {"crio", crio_lines, "save this as /etc/crio/crio.conf.d/99-cudaq.conf, and restart CRI-O"},
    {"podman", podman_lines, "save this as /etc/containers/containers.conf.d/99-cudaq.conf"},
    {"kubernetes", kubernetes_lines,
     "apply this with kubectl, once the engine of each node has the runtime"},
};

static bool is_runtime_name(const char *name)
{
    return *name && *name != '-' && !text_ends_with(name, "-") &&
           !name[strspn(name, "abcdefghijklmnopqrstuvwxyz-" DIGITS)];
}

static int runtime_answer(struct invocation *invocation, const struct engine *engine,
                          const char *name)
{
    CLEANUP(freep) char *path = process_find_helper(NULL, ".", "cudaq-runtime");
    cJSON *result = cJSON_CreateObject();

    if (!path || access(path, X_OK) < 0)
        return cli_fail(
            EXIT_NO_ANSWER,
            "this installation has no cudaq-runtime; the packages and the tarball have it");

    struct registration runtime = {name, json_text(cJSON_CreateString(path_tidy(path))),
                                   json_get_bool(invocation->local, "default")};

    json_add_string(result, "engine", engine->name);
    json_add_string(result, "text", engine->lines(&runtime));
    json_add_string(result, "advice", engine->advice);
    return command_emit(invocation, result);
}

static int runtime_run(struct invocation *invocation)
{
    const char *name = json_get_string(invocation->local, "name") ?: "cudaq";

    if (!is_runtime_name(name))
        return cli_fail(EXIT_USAGE,
                        "--name takes small letters, digits and inner hyphens, not \"%s\"", name);
    for (size_t i = 0; invocation->extras.count == 1 && i < LENGTH(engines); i++)
        if (text_equal(invocation->extras.items[0], engines[i].name))
            return runtime_answer(invocation, &engines[i], name);
    return cli_fail(EXIT_USAGE, "name one engine: docker, containerd, crio, podman or kubernetes");
}

static int runtime_print(UNUSED const struct invocation *invocation, const cJSON *result,
                         struct output *out)
{
    fputs(json_get_string(result, "text"), out->file);
    if (out->terminal)
        cli_warn("%s", json_get_string(result, "advice"));
    return EXIT_YES;
}

const struct command runtime_command = {
    .name = "runtime",
    .operands = "ENGINE",
    .summary = "Print the lines that register cudaq-runtime with a container engine",
    .examples = "cudaq runtime docker --default\n"
                "cudaq runtime containerd --name nvidia\n"
                "cudaq runtime kubernetes | kubectl apply -f -\n",
    .options =
        (const struct command_option[]){
            {"name", OPTION_STRING, "NAME", "What the engine calls the runtime (cudaq)",
             .local = true},
            {"default", OPTION_FLAG, NULL, "Have it run every container", .local = true},
            {0},
        },
    .print = runtime_print,
    .run = runtime_run,
};
