/* Telling people why a search ended as it did, and what to do about a miss. */
#include <string.h>

#include "resolve/question.h"

#define FILES_NAMED_MAX 6

static const char *step_reason(struct resolver *resolver, const struct item *item,
                               const struct copy *copy)
{
    const struct request *request = item->request;
    const char *reason = request_objection(resolver, request, copy);

    if (!(copy->majors & request->majors))
        return pool_printf("is for CUDA %s", majors_text(copy->majors));
    if (reason || !item->copy || request->by_loader)
        return reason;
    if (component_is_driver(item->component))
        return "does not fit the loaded kernel module";
    if (copy->majors & item->copy->majors &&
        (reason = request_reservation(resolver, request, copy)))
        return reason;
    return majors_single(copy->majors) ? pool_printf("is for CUDA %s", majors_text(copy->majors))
                                       : NULL;
}

struct steps item_steps(struct resolver *resolver, const struct item *item)
{
    struct steps steps = {0};
    struct map listed = {0};

    ARRAY_FOR_EACH (met, item->request->scan->steps) {
        struct step step = *met;
        bool chosen =
            step.copy && item->copy && text_equal(step.copy->real_path, item->copy->real_path);
        if (step.copy && !chosen && !item->spare)
            step.reason = step_reason(resolver, item, step.copy);
        if (!map_get(&listed, step.path) || step.copy)
            ARRAY_PUSH(steps, step);
        map_put(&listed, step.path, step.path);
        if (chosen)
            break;
    }
    return steps;
}

static bool prefers_conda(struct resolver *resolver)
{
    const struct python *python = resolver_chosen_python(resolver);
    struct places sites = stage_places(resolver, STAGE_CHOSEN_WHEELS);

    ARRAY_FOR_EACH (site, sites)
        if (view_exists(resolver->view, path_join((*site)->path, "nvidia")))
            return false;
    return stage_places(resolver, STAGE_CONDA).count && !(python && python->is_venv);
}

static const char *conda_command(const struct component *component, int major, const char *series)
{
    const struct package *package = component->package;
    struct strings names = words_spell(package->conda, majors_of(major));
    const char *ending = component->kind == KIND_HEADER   ? "-dev"
                         : component->kind == KIND_STATIC ? "-static"
                                                          : "";

    if (!names.count)
        return NULL;
    if (major && major < 12 && package->family == FAMILY_TOOLKIT)
        return component->kind == KIND_LIBRARY
                   ? pool_printf("conda install -c conda-forge cudatoolkit=%d", major)
                   : NULL;
    return pool_printf("conda install -c conda-forge %s%s%s%s", names.items[0],
                       package->conda_splits ? ending : "",
                       series ? pool_printf("=%s", series) : "",
                       major ? pool_printf(" cuda-version=%d", major) : "");
}

static const char *pip_command(const struct component *component, int major, const char *series)
{
    struct strings names =
        words_spell(component->package->pip, majors_of(major ? major : MAJOR_NEWEST));

    if (!names.count || component->flags & NOT_IN_WHEELS)
        return NULL;
    return series ? pool_printf("pip install '%s==%s.*'", names.items[0], series)
                  : pool_printf("pip install %s", names.items[0]);
}

/* @series, such as "8", is how the version must start. It may be NULL. */
static const char *install_advice(struct resolver *resolver, const struct component *component,
                                  int major, const char *series)
{
    enum family family = component->package->family;

    if (family == FAMILY_DRIVER)
        return "It comes with the NVIDIA driver. Install that; in a container, start the container "
               "with GPU access instead. `cudaq driver` says more.";
    if (family == FAMILY_ROCM)
        return "Install ROCm, or set ROCM_HOME to where it is.";
    if (major && component->kind == KIND_LIBRARY &&
        !library_sonames(component, majors_of(major)).count)
        return pool_printf("CUDA %d is not known to have %s.", major, component->name);

    const char *conda = conda_command(component, major, series);
    const char *pip = pip_command(component, major, series);
    const char *other = family == FAMILY_TOOLKIT
                            ? pool_printf("the CUDA%s Toolkit from "
                                          "https://developer.nvidia.com/cuda-toolkit-archive",
                                          major ? pool_printf(" %d", major) : "")
                            : "NVIDIA's own package of it";
    if (conda && prefers_conda(resolver))
        return pool_printf("To install it: %s", conda);
    if (pip && resolver_chosen_python(resolver))
        return pool_printf("To install it: %s", pip);
    return pip ? pool_printf("Install %s, or in a Python environment: %s", other, pip)
               : pool_printf("Install %s.", other);
}

const char *resolver_install_advice(struct resolver *resolver, const struct component *component,
                                    int major)
{
    return install_advice(resolver, component, major, NULL);
}

/* For a part that only one major of its add-on has, such as cudnn_ops_infer, the add-on. */
static const struct component *front_of(const struct component *part)
{
    const char *underscore = strchr(part->name, '_');

    if (!underscore || part->kind != KIND_LIBRARY || part->package->family != FAMILY_ADDON ||
        strchr(part->sonames, ' '))
        return NULL;

    const struct component *front =
        catalog_find(pool_strndup(part->name, (size_t)(underscore - part->name)), KIND_LIBRARY);
    return front == part ? NULL : front;
}

static const char *request_series(const struct request *request)
{
    const struct component *component = request->component;

    if (request->pin)
        return request->pin->version;
    if (request->series)
        return request->series;
    if (request->release && component->package->numbered_as_cuda)
        return request->release;
    if (request->file_name && component->package->family == FAMILY_ADDON)
        return library_file_numbers(component, request->file_name);

    if (front_of(component))
        return component->sonames;
    return NULL;
}

static void add_files_met(struct resolver *resolver, const struct item *item, struct strings *lines)
{
    struct steps steps = item_steps(resolver, item);
    size_t count = 0;

    ARRAY_FOR_EACH (step, steps)
        if (step->reason && count++ < FILES_NAMED_MAX)
            ARRAY_PUSH(*lines, pool_printf("%s %s.", step->path, step->reason));
    if (count > FILES_NAMED_MAX)
        ARRAY_PUSH(*lines,
                   pool_printf("%zu more files were passed over.", count - FILES_NAMED_MAX));
}

/* The parts of an add-on are renamed between its majors, so name the major that is there. */
static void add_other_generation(struct resolver *resolver, const struct item *item,
                                 struct strings *lines)
{
    const struct component *part = item->component;
    const struct component *front = front_of(part);

    if (!front)
        return;

    struct copies copies = resolver_copies(resolver, front);
    const char *numbers =
        copies.count ? library_file_numbers(front, copies.items[0]->soname) : NULL;
    if (numbers && *numbers && !words_match(part->sonames, numbers))
        ARRAY_PUSH(*lines, pool_printf("It is part of %s %s, but %s is version %s, which cannot "
                                       "stand in for it.",
                                       front->name, part->sonames, copies.items[0]->path, numbers));
}

/* An install that was killed leaves its record, and pip then believes that all is well. */
static void add_hollow_wheels(struct resolver *resolver, const struct item *item,
                              struct strings *lines)
{
    struct strings sites =
        item->component->package->pip ? resolver_sites(resolver) : (struct strings){0};

    ARRAY_FOR_EACH (site, sites) {
        struct distributions wheels =
            package_distributions(resolver, *site, item->component->package);
        ARRAY_FOR_EACH (wheel, wheels) {
            struct recorded_files files = resolver_recorded_files(resolver, *wheel);
            ARRAY_FOR_EACH (file, files) {
                const char *name = path_name(file->path);
                if ((library_file_numbers(item->component, name) ||
                     text_equal(name, item->component->file)) &&
                    !view_exists(resolver->view, path_join(*site, file->path)))
                    ARRAY_PUSH(*lines, pool_printf("%s is recorded in %s, but its %s is gone: pip "
                                                   "install --force-reinstall --no-deps %s",
                                                   (*wheel)->name, *site, name,
                                                   shell_quote(pool_printf("%s==%s", (*wheel)->name,
                                                                           (*wheel)->version))));
            }
        }
    }
}

static const char *item_title(const struct item *item)
{
    const struct component *component = item->component;
    const char *name = item->request->file_name ? item->request->file_name : component->name;

    if (component->kind == KIND_HEADER || component->kind == KIND_ROOT ||
        component->kind == KIND_STUB)
        return pool_printf("The %s %s%s", name, kind_name(component->kind),
                           component->kind == KIND_HEADER ? " directory" : "");
    return item->needed_by ? pool_printf("%s, which %s %s,", name, item->needed_by->component->name,
                                         item->optional ? "may open" : "needs")
                           : name;
}

static const char *unreachable_hint(const struct item *item)
{
    const struct copy *copy = item->request->unreachable;

    if (!text_equal(item->soname, copy->soname))
        return pool_printf("The loader would not find %s. Programs that run open %s, which is at "
                           "%s.\nThe linker needs a link of that name in a -L directory, but never "
                           "put stubs on LD_LIBRARY_PATH.",
                           item->soname, copy->soname, copy->path);
    return pool_printf("The loader would not find %s. It is installed but unreachable, at %s.\n"
                       "Run the program with `cudaq exec --`, or put %s in LD_LIBRARY_PATH.",
                       item->soname, copy->path, path_parent(copy->path));
}

const char *item_hint(struct resolver *resolver, const struct answer *answer,
                      const struct item *item)
{
    const struct request *request = item->request;
    int major = majors_single(request->majors);
    struct strings lines = {0};

    if (request->unreachable)
        return unreachable_hint(item);
    if (major && major == answer->cuda)
        ARRAY_PUSH(lines, pool_printf("%s was not found for CUDA %d, which is %s.",
                                      item_title(item), major, answer->cuda_reason));
    else
        ARRAY_PUSH(lines, pool_printf("%s was not found.", item_title(item)));
    add_files_met(resolver, item, &lines);
    add_other_generation(resolver, item, &lines);
    add_hollow_wheels(resolver, item, &lines);
    ARRAY_PUSH(lines, install_advice(resolver, item->component, major ? major : answer->cuda,
                                     request_series(request)));
    return strings_join(lines, "\n");
}
