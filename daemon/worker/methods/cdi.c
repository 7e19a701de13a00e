/* The method "cdi": a plan as a CDI spec, a cue that it may have changed, or a verification. */
#include <string.h>

#include "container/fill.h"
#include "container/kit.h"
#include "container/oci.h"
#include "diagnose/cdi.h"
#include "methods/offer.h"

/* With only a path, the runtime looks up a node's numbers at each start. */
static void edits_add_nodes(cJSON *edits, struct node_grants nodes)
{
    cJSON *list = nodes.count ? cJSON_AddArrayToObject(edits, "deviceNodes") : NULL;

    ARRAY_FOR_EACH (node, nodes) {
        cJSON *entry = json_push_object(list);

        json_add_string(entry, "path", node->container_path);
        if (!text_equal(node->host_path, node->container_path))
            json_add_string(entry, "hostPath", node->host_path);
    }
}

static void spec_add_device(cJSON *list, const char *name, struct node_grants nodes)
{
    if (!name || !cdi_is_device_name(name))
        return;

    cJSON *entry = json_push_object(list);
    json_add_string(entry, "name", name);
    edits_add_nodes(cJSON_AddObjectToObject(entry, "containerEdits"), nodes);
}

static void mounts_add(cJSON *mounts, const struct mount *mount, const char *container_path)
{
    cJSON *entry = json_push_object(mounts);

    json_add_string(entry, "hostPath", mount->host_path);
    json_add_string(entry, "containerPath", container_path);
    mount_add_options(entry, mount, true);
}

/*
 * An image that was committed under cudaq-runtime has links into the kit, and a cache that lists
 * it. These mounts come first, since crun mounts nothing on a link that leads nowhere.
 */
static void mounts_add_kit(cJSON *mounts, const struct kit *kit)
{
    ARRAY_FOR_EACH (name, kit->names)
        mounts_add(mounts, name->mount, path_join(KIT_DIR "/" KIT_LIBRARIES, name->name));
    ARRAY_FOR_EACH (place, kit->places)
        if (place->path)
            mounts_add(mounts, place->mount, path_join(KIT_DIR, place->path));
}

static cJSON *render_spec(const struct plan *plan, struct devices devices, const char *kind)
{
    cJSON *spec = cJSON_CreateObject();

    json_add_string(spec, "cdiVersion", CDI_OWN_VERSION);
    json_add_string(spec, "kind", kind);

    cJSON *list = cJSON_AddArrayToObject(spec, "devices");
    ARRAY_FOR_EACH (device, devices) {
        spec_add_device(list, (*device)->name, (*device)->nodes);
        spec_add_device(list, (*device)->uuid, (*device)->nodes);
    }
    if (!text_equal(devices.items[0]->name, "all"))
        spec_add_device(list, "all", devices_nodes((struct node_grants){0}, devices));

    cJSON *edits = cJSON_AddObjectToObject(spec, "containerEdits");
    json_add_strings(edits, "env", plan->env.items, plan->env.count);
    edits_add_nodes(edits, plan->shared_nodes);

    cJSON *mounts = cJSON_AddArrayToObject(edits, "mounts");
    mounts_add_kit(mounts, kit_new(plan, NULL));
    ARRAY_FOR_EACH (mount, plan->mounts)
        ARRAY_FOR_EACH (path, (*mount)->container_paths)
            mounts_add(mounts, *mount, *path);
    return spec;
}

static cJSON *answer_spec(struct call *call, const char *kind)
{
    const struct offer *offer = call_offer(call);

    if (!offer)
        return NULL;
    if (offer->ok && !offer->chosen.count)
        return call_fail(call, ERROR_PARAMS, "a CDI spec needs at least one device");

    cJSON *result = offer_to_json(offer);

    json_add_string(result, "kind", kind);
    cJSON_AddItemToObject(result, "spec",
                          offer->ok ? render_spec(offer->plan, offer->chosen, kind)
                                    : cJSON_CreateNull());
    return result;
}

static cJSON *answer_fingerprint(struct call *call)
{
    const char *text = json_get_string(call->params, "capabilities");
    cJSON *result = cJSON_CreateObject();
    unsigned capabilities;

    if (!call_accept(call, capabilities_parse(text, &capabilities)))
        return NULL;
    json_add_string(result, "fingerprint", plan_fingerprint(call->subject, capabilities));
    return result;
}

static void add_problem(cJSON *list, const struct finding *problem)
{
    cJSON *object = finding_to_json(list, problem);
    cJSON *entries = cJSON_AddArrayToObject(object, "entries");

    json_add_string(object, "path", problem->paths[0]);
    ARRAY_FOR_EACH (detail, problem->details) {
        cJSON *item = json_push_object(entries);

        json_add_string(item, "entry", detail->entry);
        json_add_string(item, "path", detail->path);
        json_add_string(item, "message", detail->message);
    }
}

/* In a directory, a clash is told once, of the later file. */
static struct findings verify_specs(struct subject *subject, const char *path,
                                    struct spec_files files)
{
    struct findings problems = {0};
    struct map owners = {0};

    if (!view_is_directory(subject->view, path))
        ARRAY_FOR_EACH (neighbour, specs_read_neighbours(subject->view, path))
            if (!text_equal(neighbour->path, path))
                specs_claim(&owners, neighbour);
    ARRAY_FOR_EACH (file, files) {
        find_spec_faults(&problems, subject, file, &owners);
        specs_claim(&owners, file);
    }
    return problems;
}

static cJSON *answer_verification(struct call *call, const char *named)
{
    const char *path = *named ? subject_path(call->subject, named) : NULL;
    struct view_file found;
    int r = path ? view_stat(call->subject->view, path, &found) : 0;

    if (!path || r < 0)
        return call_fail(call, ERROR_PARAMS, "cannot verify \"%s\": %s", named,
                         path ? strerror(-r) : "that names no file");

    struct spec_files files = specs_read(call->subject->view, path);
    struct findings faults = verify_specs(call->subject, path, files);
    cJSON *result = cJSON_CreateObject();
    cJSON_AddBoolToObject(result, "ok", !faults.count);

    cJSON *specs = cJSON_AddArrayToObject(result, "specs");
    ARRAY_FOR_EACH (file, files) {
        cJSON *entry = json_push_object(specs);

        json_add_string(entry, "path", file->path);
        cJSON_AddBoolToObject(entry, "valid", !file->error && !file->spec.flaws.count);
        json_add_string(entry, "kind", file->spec.kind);
        json_add_string(entry, "cdi_version", file->spec.version);
        json_add_strings(entry, "devices", file->spec.devices.items, file->spec.devices.count);
    }

    cJSON *problems = cJSON_AddArrayToObject(result, "problems");
    ARRAY_FOR_EACH (problem, faults)
        add_problem(problems, *problem);
    return result;
}

static cJSON *cdi_run(struct call *call)
{
    const char *kind = json_get_string(call->params, "kind") ?: CDI_OWN_KIND;
    const char *verify = json_get_string(call->params, "verify");

    if (!cdi_is_kind(kind, CDI_OWN_VERSION))
        return call_fail(call, ERROR_PARAMS, "\"%s\" is no CDI kind, such as nvidia.com/gpu", kind);
    if (verify)
        return answer_verification(call, verify);
    return json_get_bool(call->params, "fingerprint") ? answer_fingerprint(call)
                                                      : answer_spec(call, kind);
}

const struct handler cdi_handler = {
    .params =
        (const struct param[]){
            {"kind", PARAM_STRING},
            {"devices", PARAM_STRING},
            {"capabilities", PARAM_STRING},
            {"no_probe", PARAM_BOOL},
            {"fingerprint", PARAM_BOOL},
            {"verify", PARAM_STRING},
            {NULL},
        },
    .run = cdi_run,
};
