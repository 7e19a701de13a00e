/* cudaq driver: the driver's state, its versions and its GPUs. */
#include <string.h>

#include "client/cli/result.h"

static bool driver_is_yes(const cJSON *result)
{
    const char *state = json_get_string(result, "state");

    return (text_equal(state, "ok") || text_equal(state, "not_probed")) &&
           !cJSON_GetArraySize(json_get(result, "lost_gpus"));
}

static void print_modules(struct output *out, const cJSON *result)
{
    const cJSON *next = json_get(result, "next_kernel");
    const char *loaded = json_get_string(result, "kernel_version");
    const char *on_disk = json_get_string(result, "disk_version");
    struct strings module = {0};
    struct strings upcoming = {0};

    parts_add(&module, "", result, "kernel_version");
    parts_add(&module, "", result, "flavor");
    print_parts(out, "module", module);
    print_field(out, "on disk", text_equal(on_disk, loaded) ? NULL : on_disk);

    parts_add(&upcoming, "kernel ", next, "release");
    parts_add(&upcoming, "module ", next, "disk_version");
    if (upcoming.count && !json_get_bool(next, "has_module"))
        ARRAY_PUSH(upcoming, "which has no NVIDIA module");
    if (loaded || on_disk || json_get_bool(next, "has_module"))
        print_parts(out, "next boot", upcoming);
}

/* Prints the GPUs with their MIG instances, and returns the bus ids of the GPUs. */
static struct strings print_devices(struct output *out, const cJSON *devices)
{
    struct strings bus_ids = {0};

    JSON_FOR_EACH (device, devices) {
        int index = (int)json_get_integer(device, "index", 0);

        print_device(out, pool_printf("GPU %d", index), device, true);
        JSON_FOR_EACH (instance, json_get(device, "mig")) {
            int number = (int)json_get_integer(instance, "index", -1);
            print_device(out, number < 0 ? "MIG" : pool_printf("MIG %d:%d", index, number),
                         instance, true);
        }
        ARRAY_PUSH(bus_ids, safe_field(device, "pci_bus_id"));
    }
    return bus_ids;
}

static void print_unusable(struct output *out, const cJSON *result, struct strings shown)
{
    JSON_FOR_EACH (gpu, json_get(result, "lost_gpus")) {
        struct strings parts = {0};

        parts_add(&parts, "", gpu, "pci_bus_id");
        parts_add(&parts, "", gpu, "reason");
        print_parts(out, "lost", parts);
        ARRAY_PUSH(shown, safe_field(gpu, "pci_bus_id"));
    }
    JSON_FOR_EACH (gpu, json_get(result, "pci_gpus")) {
        struct strings parts = {0};

        parts_add(&parts, "", gpu, "pci_bus_id");
        ARRAY_PUSH(parts,
                   pool_printf("bound to %s", json_get_string(gpu, "driver") ?: "no driver"));
        parts_add(&parts, "set aside: ", gpu, "set_aside");
        if (!strings_contain(shown, safe_field(gpu, "pci_bus_id")))
            print_parts(out, "on the bus", parts);
    }
}

static void print_xids(struct output *out, const cJSON *xids)
{
    JSON_FOR_EACH (xid, xids) {
        int count = (int)json_get_integer(xid, "count", 0);

        print_field(out, pool_printf("Xid %d", (int)json_get_integer(xid, "xid", 0)),
                    pool_printf("%s, %d time%s, need: %s%s", safe_field(xid, "pci_bus_id"), count,
                                count == 1 ? "" : "s", safe_field(xid, "need"),
                                json_get_bool(xid, "recovered") ? ", recovered" : ""));
    }
}

static const char *list_text(const cJSON *list)
{
    struct strings items = {0};

    JSON_FOR_EACH (item, list)
        ARRAY_PUSH(items, safe(item->valuestring));
    return items.count ? strings_join(items, " ") : NULL;
}

static void print_holder(struct output *out, const cJSON *holder)
{
    const char *container = json_get_string(holder, "container");
    struct strings parts = {0};

    parts_add(&parts, "", holder, "name");
    ARRAY_PUSH(parts, pool_printf("user %u", (unsigned)json_get_integer(holder, "uid", 0)));
    if (container)
        ARRAY_PUSH(parts,
                   pool_printf("container %.*s", strlen(container) == 64 ? 12 : 64, container));
    else
        parts_add(&parts, "", holder, "unit");
    ARRAY_PUSH(parts, list_text(json_get(holder, "devices")) ?: "");
    print_parts(out, pool_printf("pid %d", (int)json_get_integer(holder, "pid", 0)), parts);
}

static void print_holders(struct output *out, const cJSON *result)
{
    const cJSON *holders = json_get(result, "holders");
    int unseen = (int)json_get_integer(result, "unseen_processes", -1);

    if (!holders)
        return;
    print_line(out, "\n%s",
               holders->child ? styled(out, STYLE_BOLD, "These processes hold the driver:")
                              : "No process in sight holds the driver.");
    JSON_FOR_EACH (holder, holders)
        print_holder(out, holder);
    print_field(out, "modules", list_text(json_get(result, "holding_modules")));
    if (unseen < 0)
        print_line(out, "The processes of other users are hidden from this one.");
    else if (unseen)
        print_line(out, "This user may not look into %d other process%s.", unseen,
                   unseen == 1 ? "" : "es");
}

static void print_advice(struct output *out, const char *heading, const char *fix)
{
    if (fix)
        print_line(out, "\n%s", styled(out, STYLE_BOLD, heading));
    print_fix(out, "  ", fix);
}

/* The fix of a driver that is broken now already bears on the next boot. */
static void print_next_boot(struct output *out, const cJSON *result)
{
    const cJSON *next = json_get(result, "next_boot");

    if (!json_get_string(next, "cause") ||
        (json_get_string(result, "fix") && !json_has_string(result, "cause", "reboot-needed") &&
         !cJSON_GetArraySize(json_get(result, "devices"))))
        return;
    print_line(out, "\n%s", safe_field(next, "message"));
    print_advice(out, "Before you reboot:", json_get_string(next, "fix"));
}

static int driver_print(UNUSED const struct invocation *invocation, const cJSON *result,
                        struct output *out)
{
    const char *state = json_get_string(result, "state");
    const char *platform = json_get_string(result, "platform");
    const char *message = json_get_string(result, "message");
    const char *output = json_get_string(json_get(result, "probe"), "output");

    print_field(out, "state", state);
    print_field(out, "platform", text_equal(platform, "linux") ? NULL : platform);
    print_modules(out, result);
    print_driver_library(out, "library", result);
    print_field(out, "CUDA", json_get_string(result, "cuda_version"));
    print_unusable(out, result, print_devices(out, json_get(result, "devices")));
    print_xids(out, json_get(json_get(result, "kernel_log"), "xids"));
    print_holders(out, result);
    if (message && !(json_get(result, "holders") && json_has_string(result, "cause", "not-probed")))
        print_line(out, "\n%s", safe(message));
    if (message && output) {
        print_line(out, "\n%s", styled(out, STYLE_BOLD, "The driver printed:"));
        print_lines(out, "  ", output);
    }
    print_advice(out, "To fix it:", json_get_string(result, "fix"));
    print_next_boot(out, result);
    return EXIT_YES;
}

const struct command driver_command = {
    .name = "driver",
    .summary = "Tell the driver's state, versions and GPUs",
    .examples = "cudaq driver\n"
                "cudaq driver --json | jq -r .kernel_version\n"
                "cudaq driver --watch\n"
                "sudo cudaq driver --holders\n",
    .options =
        (const struct command_option[]){
            {"refresh", OPTION_FLAG, NULL, "Have the daemon ask the GPU again"},
            {"holders", OPTION_FLAG, NULL, "List the processes that keep the driver in use"},
            {0},
        },
    .is_yes = driver_is_yes,
    .print = driver_print,
};
