#include "driver/report.h"

#include <string.h>

#include "catalog/releases.h"
#include "formats/kernel.h"

static struct driver_report *report_new(struct subject *subject)
{
    struct driver_report *report = POOL_NEW(struct driver_report);

    report->subject = subject;
    report->platform = platform_detect(subject);
    report->module = module_read_loaded(subject->view);
    report->bus = pci_read(subject->view);
    report->nodes = nodes_read(subject, report->platform);
    return report;
}

/* NVML must be of the module's version, so the one beside libcuda is the best bet. */
static struct driver_library nvml_find(struct subject *subject, const struct driver_report *report)
{
    const struct driver_tree *tree = &report->tree;

    if (!library_is_usable(&report->library))
        return (struct driver_library){0};

    const char *beside = path_join(path_parent(report->library.object->real_path), LIBNVML);
    struct driver_library nvml = library_describe(tree, loader_examine(tree->loader, beside));
    return library_is_usable(&nvml) ? nvml : library_find(subject, tree, LIBNVML);
}

static cJSON *probe_arguments(const struct driver_report *report)
{
    cJSON *arguments = cJSON_CreateObject();

    json_add_string(arguments, "task", "driver");
    json_add_string(arguments, "library", report->library.real_path);
    return arguments;
}

/*
 * Returns NULL if files leave nothing to ask. A seeming stub is asked all the same: that is
 * harmless, and a thin library that forwards to the driver looks just like one.
 */
static cJSON *probe_plan(const struct driver_report *report, unsigned flags)
{
    const struct object *object = report->library.object;
    bool hopeless = report->fit == FIT_NONE || pci_all_taken(&report->bus);

    if (!object || object->state != OBJECT_OK || (hopeless && report->library.level))
        return NULL;

    cJSON *arguments = probe_arguments(report);
    if (hopeless) {
        cJSON_AddTrueToObject(arguments, "version_only");
        return arguments;
    }
    if (library_is_usable(&report->nvml))
        json_add_string(arguments, "nvml", report->nvml.real_path);
    json_add_string(arguments, "nvml_when",
                    flags & DRIVER_LIST_ONLY   ? "first"
                    : flags & DRIVER_WITH_NVML ? "after"
                                               : "failure");
    if (flags & DRIVER_LAUNCH)
        json_add_count(arguments, "launch_from", 0);
    return arguments;
}

static void key_add_library(struct buffer *key, const struct driver_library *library)
{
    if (!library->real_path)
        return;

    const struct stat *stat = &library->object->stat;
    buffer_printf(key, " %ju:%ju:%jd:%jd.%ld:%o", (uintmax_t)stat->st_dev, (uintmax_t)stat->st_ino,
                  (intmax_t)stat->st_size, (intmax_t)stat->st_mtime, stat->st_mtim.tv_nsec,
                  stat->st_mode);
}

/* All that a probe's outcome depends on, as far as files show it. */
static const char *probe_key(struct subject *subject, const struct driver_report *report,
                             const cJSON *arguments)
{
    struct buffer key = {0};

    json_print(&key, arguments);
    key_add_library(&key, &report->library);
    key_add_library(&key, &report->nvml);
    buffer_printf(&key, " %s", report->module.version ? report->module.version : "-");
    ARRAY_FOR_EACH (gpu, report->bus.gpus)
        buffer_printf(&key, " %s=%s", gpu->bus_id, gpu->aside ? "aside" : gpu->silent ? "silent" : gpu->driver ?: "");
    ARRAY_FOR_EACH (bus_id, report->vanished)
        buffer_printf(&key, " %s=vanished", *bus_id);
    ARRAY_FOR_EACH (node, report->nodes.found)
        buffer_printf(&key, " %s=%ju:%d", node->path, (uintmax_t)node->stat.st_rdev, node->refusal);
    ARRAY_FOR_EACH (xid, report->log.xids)
        if (logged_xid_is_open(xid))
            buffer_printf(&key, " xid%d@%s", xid->number, xid->last.bus_id);
    buffer_printf(&key, " fallen:%s", strings_join(kernel_log_fallen(&report->log), ","));
    gpus_add_fingerprint(&key, subject->view);
    return pool_take(&key);
}

/*
 * A GPU that leaves both the bus and the module leaves no trace in files. The key of the last probe
 * names it, and each later key carries it on, until it is back or the module is loaded anew.
 */
static struct strings gpus_vanished(struct subject *subject, const struct driver_report *report)
{
    const char *key = json_get_string(subject->prober->last, "key");
    struct strings vanished = {0};

    if (!key || !strstr(key, gpus_module_mark(subject->view)))
        return vanished;
    ARRAY_FOR_EACH (word, strings_split(key, " ")) {
        struct strings pair = strings_split(*word, "=");

        if (pair.count == 2 && pci_tidy_id(pair.items[0]) &&
            !pci_find(&report->bus, pair.items[0]) &&
            strings_contain(STRINGS("nvidia", "silent", "vanished"), pair.items[1]))
            ARRAY_PUSH(vanished, pair.items[0]);
    }
    return vanished;
}

static bool must_let_sleep(const struct subject *subject, const struct driver_report *report,
                           unsigned flags)
{
    return (subject->prober->by_timer || flags & DRIVER_NO_WAKE) && pci_any_asleep(&report->bus);
}

static const char *why_probe_is_barred(const struct subject *subject, unsigned flags)
{
    if (subject->root)
        return "nothing in a --root is run";
    if (!subject->config->probe)
        return "the configuration has probe = off";
    return flags & DRIVER_NO_PROBE ? "only files were asked for" : NULL;
}

/* Returns false if a probe is wanted and its outcome has yet to come. */
static bool report_probe(struct subject *subject, struct driver_report *report, unsigned flags)
{
    cJSON *arguments = probe_plan(report, flags);
    bool asleep = must_let_sleep(subject, report, flags);

    if (!arguments || (report->unprobed = why_probe_is_barred(subject, flags)))
        return true;
    if (!report->of_caller) {
        struct strings companions = library_companions(subject, &report->tree, &report->library);
        json_add_strings(arguments, "companions", companions.items, companions.count);
        report->vanished = gpus_vanished(subject, report);
        report->probe_key = probe_key(subject, report, arguments);
        report->probe_arguments = arguments;
    }

    const struct probe_outcome *run =
        report->of_caller ? probe_as_caller(subject, arguments)
                          : probe_machine(subject, report->probe_key, arguments, !asleep);
    if (!run) {
        report->unprobed = asleep ? "the GPU is asleep" : "the probe has not finished yet";
        return false;
    }
    report->probe = outcome_read(run, "failure");
    /* What befalls a kernel is no part of the driver's state. */
    if (json_get(run->report, "launching"))
        report->probe =
            (struct outcome){.kind = OUTCOME_OK, .report = run->report, .time = run->time};
    report->launch = flags & DRIVER_LAUNCH ? run : NULL;
    return true;
}

static void report_merge_probe(struct driver_report *report)
{
    const cJSON *findings = report->probe.report;
    const char *stated = json_get_string(findings, "nvml_version");
    int64_t level = json_get_integer(findings, "level", 0);

    report->kernel_version = report->module.version;
    if (!report->kernel_version && json_get(findings, "devices") && kernel_is_version(stated))
        report->kernel_version = stated;
    report->level =
        level >= LEVEL(1, 0) && level < LEVEL(100, 0) ? (int)level : report->library.level;
    report->gpus = report->of_caller
                       ? gpus_of_process(findings)
                       : gpus_of_machine(findings, report->platform == PLATFORM_JETSON);
}

static void report_read_disk(struct subject *subject, struct driver_report *report)
{
    struct disk_modules *disk = &report->disk;
    const char *running = module_running_kernel(subject->view);

    report->boot = boot_choose(subject, report->tree.view);
    disk->running = module_read_disk(report->tree.view, running ?: report->boot.kernel);
    disk->kernel_changes = running && !text_equal(report->boot.kernel, running);
    disk->next = disk->kernel_changes ? module_read_disk(report->tree.view, report->boot.kernel)
                                      : disk->running;
}

/* The driver has answered, so its files do not hang. */
static void report_mark_excluded(struct subject *subject, struct driver_report *report)
{
    ARRAY_FOR_EACH (gpu, report->bus.gpus)
        if (text_equal(gpu->driver, "nvidia") && !gpu->aside && !gpu->silent && !gpu->asleep &&
            gpu_read_information(subject->view, gpu->bus_id).excluded)
            gpu->aside = ASIDE_EXCLUDED;
}

/* All of the daemon's methods read it, so that they agree on the key of the probe. */
static void report_read_log(struct subject *subject, struct driver_report *report, unsigned flags)
{
    if ((flags & DRIVER_WITH_LOG || subject->in_daemon) && report->platform == PLATFORM_LINUX &&
        gpu_is_likely(report))
        report->log = kernel_log_read(subject, &report->bus);
}

static void report_finish(struct subject *subject, struct driver_report *report, unsigned flags)
{
    report->fit = library_fit(&report->library, report->platform, report->module.version);
    if (report->tree.view && report->platform == PLATFORM_LINUX && !(flags & DRIVER_NO_DISK))
        report_read_disk(subject, report);

    /* The log is part of the key of the machine's probe, and a probe can add the telling line. */
    if (!report->of_caller)
        report_read_log(subject, report, flags);
    report->flags = flags;
    report->pending = !report_probe(subject, report, flags);
    if (report->of_caller || (report->probe.kind != OUTCOME_NONE && !subject->in_daemon))
        report_read_log(subject, report, flags);
    report_merge_probe(report);
    if (!report->gpus.count)
        report->gpus = gpus_of_module(subject->view);
    if (probe_found_no_gpu(report))
        report_mark_excluded(subject, report);
}

void driver_settle(struct subject *subject, struct driver_report *report, enum driver_state state)
{
    report->state = state;
    if (driver_may_read_gpus(subject, report))
        gpus_complete(&report->gpus, subject->view);
}

/* A GPU's files in /proc can hang like the GPU, so a broken or unproven one is left alone. */
bool driver_may_read_gpus(const struct subject *subject, const struct driver_report *report)
{
    return !report->pending && driver_is_usable(report) && !(report->flags & DRIVER_NO_GPU_FILES) &&
           !must_let_sleep(subject, report, report->flags);
}

struct gpus driver_ask_nvml(struct subject *subject, const struct driver_report *report)
{
    cJSON *arguments = probe_arguments(report);

    if (!report->of_caller || report->flags & DRIVER_WITH_NVML || !library_is_usable(&report->nvml))
        return gpus_of_nvml(report->probe.report);
    json_add_string(arguments, "nvml", report->nvml.real_path);
    json_add_string(arguments, "nvml_when", "first");

    const struct probe_outcome *run = probe_as_caller(subject, arguments);
    return gpus_of_nvml(run ? run->report : NULL);
}

void driver_probe_again(struct subject *subject, const struct driver_report *report)
{
    if (!subject->in_daemon || !report->probe_key)
        return;
    subject->prober->due = true;
    probe_machine(subject, report->probe_key, report->probe_arguments, true);
}

bool driver_has_lost(const struct driver_report *report, const char *bus_id)
{
    ARRAY_FOR_EACH (gpu, report->lost)
        if (text_equal(gpu->bus_id, bus_id))
            return true;
    return false;
}

size_t driver_usable_gpus(const struct driver_report *report)
{
    size_t count = 0;

    ARRAY_FOR_EACH (gpu, report->gpus)
        count += driver_is_usable(report) && !driver_has_lost(report, gpu->bus_id);
    return count;
}

struct driver_report *driver_read_machine(struct subject *subject, unsigned flags)
{
    struct driver_report *report = report_new(subject);

    report->tree = driver_tree_of_machine(subject);
    report->library = library_find(subject, &report->tree, LIBCUDA);
    if (!report->library.object)
        report->library = library_find(subject, &report->tree, "libcuda.so");
    report->nvml = nvml_find(subject, report);
    report_finish(subject, report,
                  (flags & ~(unsigned)(DRIVER_LAUNCH | DRIVER_LIST_ONLY)) | DRIVER_WITH_NVML);
    return report;
}

struct driver_report *driver_read_caller(struct subject *subject, unsigned flags)
{
    struct driver_report *report = report_new(subject);

    report->of_caller = true;
    report->tree = (struct driver_tree){subject->view, loader_of_subject(subject), ""};
    report->library = library_open(&report->tree, LIBCUDA);
    /* NVML does not heed this variable. */
    if (subject_getenv(subject, "CUDA_VISIBLE_DEVICES"))
        flags &= ~(unsigned)DRIVER_LIST_ONLY;
    report->nvml = nvml_find(subject, report);
    report_finish(subject, report, flags);
    return report;
}

const struct probe_outcome *driver_launch_from(struct subject *subject,
                                               const struct driver_report *report, int first)
{
    cJSON *arguments = probe_arguments(report);

    json_add_count(arguments, "launch_from", first);
    return probe_as_caller(subject, arguments);
}

const char *driver_state_name(enum driver_state state)
{
    static const char *const names[DRIVER_STATE_COUNT] = {
        [DRIVER_OK] = "ok",
        [DRIVER_NO_GPU] = "no_gpu",
        [DRIVER_NO_MODULE] = "no_module",
        [DRIVER_NO_LIBRARY] = "no_library",
        [DRIVER_BAD_LIBRARY] = "bad_library",
        [DRIVER_STUB_LIBRARY] = "stub_library",
        [DRIVER_VERSION_MISMATCH] = "version_mismatch",
        [DRIVER_NO_DEVICE] = "no_device",
        [DRIVER_NO_ACCESS] = "no_access",
        [DRIVER_INIT_FAILED] = "init_failed",
        [DRIVER_PROBE_CRASHED] = "probe_crashed",
        [DRIVER_PROBE_TIMEOUT] = "probe_timeout",
        [DRIVER_NOT_PROBED] = "not_probed",
    };

    return names[state];
}

bool driver_is_usable(const struct driver_report *report)
{
    return report->state == DRIVER_OK || report->state == DRIVER_NOT_PROBED;
}

int driver_reboot_pending(const struct driver_report *report)
{
    if (!report->module.version || !report->disk.next.info.version)
        return -1;
    return version_compare(report->module.version, report->disk.next.info.version) != 0;
}

bool driver_reload_would_cure(const struct driver_report *report)
{
    return report->fit == FIT_NONE && report->module.loaded && !*report->tree.prefix &&
           report->library.version &&
           text_equal(report->disk.running.info.version, report->library.version);
}

int driver_probed_gpus(const struct driver_report *report)
{
    const cJSON *devices = json_get(report->probe.report, "devices");

    return report->probe.kind == OUTCOME_OK && devices ? cJSON_GetArraySize(devices) : -1;
}

bool probe_found_no_gpu(const struct driver_report *report)
{
    return report->probe.code == CUDA_NO_DEVICE || driver_probed_gpus(report) == 0;
}

bool probe_failed(const struct driver_report *report)
{
    enum outcome_kind kind = report->probe.kind;

    return probe_found_no_gpu(report) ||
           (kind != OUTCOME_NONE && kind != OUTCOME_OK && kind != OUTCOME_NOT_STARTED);
}

/* Nodes can be left over, so they count only where the bus cannot be seen. */
bool gpu_is_likely(const struct driver_report *report)
{
    /* /dev/dxg serves the GPUs of every vendor. */
    if (report->platform == PLATFORM_WSL2)
        return report->library.object || !platform_wsl_lacks_nvidia(report->subject);
    return report->bus.gpus.count || report->module.loaded || report->platform != PLATFORM_LINUX ||
           (!report->bus.visible && nodes_find(&report->nodes, NODE_GPU));
}
