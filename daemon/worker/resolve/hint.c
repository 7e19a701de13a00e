/* Telling people why a search ended as it did. */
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
    const struct component *front = library_front(part);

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
    ARRAY_PUSH(lines, request_advice(resolver, request, major ? major : answer->cuda));
    return strings_join(lines, "\n");
}
