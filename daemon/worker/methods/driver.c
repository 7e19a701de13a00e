/* The method "driver": the machine's report as JSON. */
#include "methods/driver.h"

#include <string.h>

#include "catalog/releases.h"
#include "diagnose/next-boot.h"
#include "driver/lost.h"

static void add_instances(cJSON *entry, const struct gpu *gpu)
{
    if (!gpu->mig_enabled) {
        cJSON_AddNullToObject(entry, "mig");
        return;
    }

    cJSON *list = cJSON_AddArrayToObject(entry, "mig");
    ARRAY_FOR_EACH (instance, gpu->mig) {
        cJSON *item = json_push_object(list);

        json_add_count(item, "index", instance->index);
        json_add_string(item, "uuid", instance->uuid);
        json_add_string(item, "name", instance->name);
        json_add_count(item, "gpu_instance", instance->gpu_instance);
        json_add_count(item, "compute_instance", instance->compute_instance);
        json_add_count(item, "memory_bytes", instance->memory_bytes);
    }
}

static void add_devices(cJSON *json, const struct driver_report *report)
{
    cJSON *list = cJSON_AddArrayToObject(json, "devices");

    if (!driver_is_usable(report))
        return;
    ARRAY_FOR_EACH (gpu, report->gpus) {
        cJSON *entry = json_push_object(list);

        json_add_count(entry, "index", gpu->index);
        json_add_string(entry, "uuid", gpu->uuid);
        json_add_string(entry, "name", gpu->name);
        json_add_string(entry, "brand", gpu->brand);
        json_add_string(entry, "pci_bus_id", gpu->bus_id);
        json_add_count(entry, "minor", gpu->minor);
        json_add_string(entry, "compute_capability", capability_text(gpu->capability));
        json_add_count(entry, "memory_bytes", gpu->memory_bytes);
        add_instances(entry, gpu);
    }
}

static void add_bus(cJSON *json, const struct pci_bus *bus)
{
    cJSON *list = cJSON_AddArrayToObject(json, "pci_gpus");

    ARRAY_FOR_EACH (gpu, bus->gpus) {
        cJSON *entry = json_push_object(list);

        json_add_string(entry, "pci_bus_id", gpu->bus_id);
        json_add_string(entry, "device_id", gpu->device_id);
        json_add_string(entry, "driver", gpu->driver);
        json_add_string(entry, "set_aside", aside_name(gpu->aside));
    }
}

static void add_lost(cJSON *json, const struct driver_report *report)
{
    cJSON *list = cJSON_AddArrayToObject(json, "lost_gpus");

    ARRAY_FOR_EACH (gpu, report->lost) {
        cJSON *entry = json_push_object(list);

        json_add_string(entry, "pci_bus_id", gpu->bus_id);
        json_add_string(entry, "reason", loss_name(gpu->loss));
    }
}

/* The lines themselves can name other users' processes, so they are left out. */
static void add_log(cJSON *json, const struct kernel_log *log)
{
    if (!log->readable) {
        cJSON_AddNullToObject(json, "kernel_log");
        return;
    }

    cJSON *object = cJSON_AddObjectToObject(json, "kernel_log");

    cJSON_AddBoolToObject(object, "complete", log->complete);
    json_add_count(object, "malformed_lines", (int64_t)log->malformed);

    cJSON *list = cJSON_AddArrayToObject(object, "xids");

    ARRAY_FOR_EACH (xid, log->xids) {
        cJSON *entry = json_push_object(list);

        json_add_string(entry, "pci_bus_id", xid->last.bus_id);
        json_add_count(entry, "xid", xid->number);
        json_add_string(entry, "need", xid_need_name(xid->need));
        json_add_count(entry, "count", (int64_t)xid->count);
        cJSON_AddBoolToObject(entry, "recovered", xid->recovered);
    }
}

static void add_next_boot(cJSON *json, const struct driver_report *report)
{
    struct next_boot next = next_boot_judge(report);
    struct fix fix = {0};

    if (next.outlook == OUTLOOK_NONE) {
        cJSON_AddNullToObject(json, "next_boot");
        return;
    }

    cJSON *object = cJSON_AddObjectToObject(json, "next_boot");

    ARRAY_FOR_EACH (fault, next.faults)
        fix = fix_then(fix, (*fault)->fix);
    json_add_string(object, "verdict", outlook_name(next.outlook));
    json_add_string(object, "kernel", report->boot.kernel);
    json_add_string(object, "boot_loader", report->boot.loader);
    json_add_string(object, "module_version", report->disk.next.info.version);
    json_add_string(object, "cause", next_boot_cause(&next));
    json_add_string(object, "message", next.message);
    fix_to_json(object, fix);
    json_add_strings(object, "not_judged", next.not_judged.items, next.not_judged.count);
}

static void add_modules(cJSON *json, const struct driver_report *report)
{
    const struct disk_modules *disk = &report->disk;
    int pending = driver_reboot_pending(report);

    json_add_string(json, "kernel_version", report->kernel_version);
    json_add_string(json, "flavor", report->module.flavor);
    json_add_string(json, "disk_version", disk->running.info.version);
    if (disk->kernel_changes) {
        cJSON *next = cJSON_AddObjectToObject(json, "next_kernel");

        json_add_string(next, "release", report->boot.kernel);
        cJSON_AddBoolToObject(next, "has_module", disk->next.path != NULL);
        json_add_string(next, "disk_version", disk->next.info.version);
    } else {
        cJSON_AddNullToObject(json, "next_kernel");
    }
    cJSON_AddItemToObject(json, "reboot_pending",
                          pending < 0 ? cJSON_CreateNull() : cJSON_CreateBool(pending));
}

cJSON *verdict_to_json(struct verdict verdict)
{
    const struct driver_report *report = verdict.driver;
    cJSON *json = cJSON_CreateObject();

    json_add_string(json, "state", driver_state_name(report->state));
    json_add_string(json, "platform", platform_name(report->platform));
    add_modules(json, report);
    json_add_string(json, "library_version", report->library.version);
    json_add_string(json, "library_path", report->library.path);
    json_add_string(json, "library_real_path", report->library.real_path);
    cJSON_AddBoolToObject(json, "forward_compatible", report->fit == FIT_FORWARD);
    json_add_string(json, "cuda_version", level_text(report->level));
    add_devices(json, report);
    add_bus(json, &report->bus);
    add_lost(json, report);
    add_next_boot(json, report);
    add_log(json, &report->log);
    cJSON_AddItemToObject(json, "probe", outcome_to_json(&report->probe));
    json_add_string(json, "cause", verdict_cause(verdict));
    json_add_string(json, "message", verdict.finding ? verdict.finding->message : NULL);
    fix_to_json(json, verdict.finding ? verdict.finding->fix : NO_FIX);
    return json;
}

static void add_holders(cJSON *json, const struct holders *holders)
{
    cJSON *list = cJSON_AddArrayToObject(json, "holders");

    ARRAY_FOR_EACH (holder, holders->processes) {
        cJSON *entry = json_push_object(list);

        json_add_count(entry, "pid", holder->pid);
        json_add_string(entry, "name", holder->name);
        json_add_count(entry, "uid", holder->user);
        json_add_string(entry, "unit", holder->owner.unit);
        json_add_string(entry, "container", holder->owner.container);
        json_add_strings(entry, "devices", holder->devices.items, holder->devices.count);
    }
    json_add_strings(json, "holding_modules", holders->modules.items, holders->modules.count);
    json_add_count(json, "unseen_processes", holders->unseen);
}

/* A hung GPU is one reason to ask who holds it, so nothing that could wait for one is read. */
static cJSON *driver_with_holders(struct call *call)
{
    struct holders holders;

    if (call->subject->in_daemon)
        return call_fail(call, ERROR_NOT_VISIBLE, "not_visible: the daemon sees no processes");

    int r = holders_find(call->subject, &holders);

    if (r < 0)
        return call_fail(call, ERROR_INTERNAL, "cannot list the processes in /proc: %s",
                         strerror(-r));

    struct verdict verdict =
        verdict_of_machine(call->subject, DRIVER_NO_PROBE | DRIVER_NO_GPU_FILES | DRIVER_WITH_LOG);
    cJSON *json = verdict_to_json(verdict_offer_reload(verdict, &holders));

    add_holders(json, &holders);
    return json;
}

static cJSON *driver_run(struct call *call)
{
    if (json_get_bool(call->params, "holders"))
        return driver_with_holders(call);
    return verdict_to_json(verdict_of_machine(call->subject, DRIVER_WITH_LOG));
}

const struct handler driver_handler = {
    /* Only the daemon remembers a probe, so "refresh" is for it to act on. */
    .params = (const struct param[]){{"refresh", PARAM_BOOL}, {"holders", PARAM_BOOL}, {0}},
    .run = driver_run,
};
