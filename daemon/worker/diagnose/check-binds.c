#include "diagnose/check-binds.h"

#include "advice/variables.h"
#include "catalog/releases.h"

struct finding image_model(enum finding_id id, const char *about, const char *path)
{
    return (struct finding){id, .paths = {path}, .check = finding_rows[id].id, .about = about};
}

struct finding image_model_met(struct finding model)
{
    model.id = ID_MET;
    return model;
}

static struct fix advise_rebuild(void)
{
    return fix_manual("Start it through cudaq-runtime, or build the image without that file.");
}

static void check_mount_points(struct findings *findings, const struct image *image)
{
    struct strings told = {0};

    ARRAY_FOR_EACH (mount, image->plan->mounts) {
        ARRAY_FOR_EACH (each, (*mount)->container_paths) {
            const char *path = *each;
            const char *obstacle = image_obstacle(image, *mount, &path);

            if (!obstacle || !strings_add(&told, image_place_of(image->tree.view, path)))
                continue;

            struct finding model = image_model(ID_IMAGE_MOUNT_POINT, path_name(path), path);

            model.fix = advise_rebuild();
            FINDINGS_ADD(findings, model, "The image's %s is %s, so the container will not start.",
                         path, obstacle);
        }
    }
}

static const char *describe(const struct driver_library *library)
{
    if (library->object->state == OBJECT_EMPTY)
        return "is an empty placeholder";
    if (library->object->state != OBJECT_OK)
        return library->object->problem;
    if (library->stub)
        return "is a stub, made for linking only";
    return library->version ? pool_printf("is of the driver %s", library->version)
                            : "is of an unknown driver";
}

/* @severity is for a copy that does not work here. */
static struct finding *shadow(const struct image *image, const char *soname,
                              const struct driver_library *own, enum severity severity)
{
    const char *dir = path_parent(own->path);
    bool fits =
        library_is_usable(own) && own->version && text_equal(own->version, image->plan->version);
    struct finding model = image_model(ID_IMAGE_SHADOW, soname, own->path);

    model.severity = fits ? SEVERITY_WARNING : severity;
    model.fix = strings_contain(loader_library_path(image->tree.loader), dir)
                    ? advise_entry_gone(image->subject, "LD_LIBRARY_PATH", dir)
                    : advise_rebuild();
    return finding_new(
        model, "The image's %s %s, and the loader takes it in place of the host's.%s", own->path,
        describe(own), fits ? " That works only until the host's driver changes." : "");
}

static struct finding *host_libcuda(const struct image *image)
{
    const char *path = image_search_end(image, LIBCUDA);
    struct finding model = image_model(ID_IMAGE_SHADOW, LIBCUDA, path);

    if (!path) {
        model.severity = SEVERITY_ERROR;
        model.fix = advise_library_dir(image->subject, plan_library_dirs(image->plan).items[0]);
        return finding_new(
            model, "The image's loader searches none of the directories that it is mounted in.");
    }

    struct driver_library own =
        library_describe(&image->tree, loader_examine(image->tree.loader, path));

    if (!own.real_path)
        return finding_new(image_model_met(model), "The loader takes the host's, at %s.", path);
    model.fix = advise_rebuild();
    return finding_new(model, "The image's %s %s. The host's is mounted over it.", path,
                       describe(&own));
}

/* Tells of the first of @mount's names, libcuda.so among them, that leads to the image's own. */
static struct finding *shadowed_name(const struct image *image, const struct mount *mount)
{
    const char *dir = plan_library_dirs(image->plan).items[0];
    const char *libcuda_dir = image->libcuda.object ? path_parent(image->libcuda.path) : NULL;

    ARRAY_FOR_EACH (path, mount->container_paths) {
        if (!text_equal(path_parent(*path), dir))
            continue;

        struct driver_library own =
            library_describe(&image->tree, image_find_shadow(image, path_name(*path)));

        /* What lies beside the image's own libcuda stands or falls with it. */
        if (own.object && !text_equal(path_parent(own.path), libcuda_dir))
            return shadow(image, path_name(*path), &own, SEVERITY_WARNING);
    }
    return NULL;
}

static void check_shadows(struct findings *findings, const struct image *image)
{
    if (!image->libcuda.object)
        findings_push(findings, host_libcuda(image));
    else if (!image->libcuda.compat)
        findings_push(findings, shadow(image, LIBCUDA, &image->libcuda, SEVERITY_ERROR));
    ARRAY_FOR_EACH (mount, image->plan->mounts)
        findings_push(findings, shadowed_name(image, *mount));
}

struct finding compat_model(const struct driver_library *library)
{
    return image_model(ID_IMAGE_COMPAT, pool_printf("compat %s", library->version ?: "library"),
                       library->path);
}

struct finding *compat_unused(const struct compat *compat, int host_level)
{
    struct finding model = compat_model(&compat->library);

    if (compat->verdict == COMPAT_NOT_NEEDED)
        return finding_new(image_model_met(model),
                           "It is not needed: the host's driver serves CUDA %s.",
                           level_text(host_level));
    model.fix = fix_manual("Upgrade the driver of the host, or use an image for an older CUDA.");
    if (compat->verdict == COMPAT_REFUSED)
        return finding_new(model, "It is needed for all of the image's CUDA, but not allowed: %s.",
                           compat->refusal);
    return NULL;
}

static struct finding *judge_compat(const struct image *image, const struct compat *compat)
{
    const struct driver_library *library =
        image->libcuda.compat ? &image->libcuda : &compat->library;
    const char *refusal = image->libcuda.compat ? compat_refusal(image->plan, library) : NULL;
    struct finding model = compat_model(library);

    if (refusal) {
        model.severity = SEVERITY_ERROR;
        model.fix = fix_manual("Take its directory out of LD_LIBRARY_PATH and ld.so.conf.");
        return finding_new(model, "The loader takes it in place of the host's libcuda, but %s.",
                           refusal);
    }
    if (image->libcuda.compat)
        return finding_new(image_model_met(model), "It is allowed here, and the loader takes it.");
    if (compat->verdict != COMPAT_CHOSEN)
        return compat_unused(compat, image->plan->driver->level);

    model.fix = advise_library_dir(image->subject, path_parent(library->path));
    return finding_new(model, "It is needed and allowed, but mounts cannot choose it.");
}

void check_binds(struct findings *findings, const struct image *image, const struct compat *compat)
{
    check_mount_points(findings, image);
    check_shadows(findings, image);
    findings_push(findings, judge_compat(image, compat));
}
