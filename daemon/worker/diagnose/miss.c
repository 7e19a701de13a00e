#include "diagnose/miss.h"

#include "advice/containers.h"
#include "advice/packages.h"
#include "advice/variables.h"
#include "diagnose/packages.h"

#define FILES_NAMED_MAX 6

static void add_files_met(struct finding *miss, struct resolver *resolver, const struct item *item)
{
    size_t count = 0;

    ARRAY_FOR_EACH (step, item_steps(resolver, item))
        if (step->reason && count++ < FILES_NAMED_MAX)
            ARRAY_PUSH(miss->details, {pool_printf("%s %s.", step->path, step->reason)});
    if (count > FILES_NAMED_MAX)
        ARRAY_PUSH(miss->details,
                   {pool_printf("%zu more files were passed over.", count - FILES_NAMED_MAX)});
}

/* The parts of an add-on are renamed between its majors, so this names the major that is there. */
static void add_other_generation(struct finding *miss, struct resolver *resolver,
                                 const struct component *part)
{
    const struct component *front = library_front(part);
    struct copies copies = front ? resolver_copies(resolver, front) : (struct copies){0};
    const char *numbers =
        copies.count ? library_file_numbers(front, copies.items[0]->soname) : NULL;

    if (numbers && *numbers && !words_match(part->sonames, numbers))
        ARRAY_PUSH(miss->details,
                   {pool_printf("It is part of %s %s, but %s is version %s, which cannot stand in "
                                "for it.",
                                front->name, part->sonames, copies.items[0]->path, numbers)});
}

/* Returns the fix for a wheel that has lost the very file, if there is one. */
static struct fix add_lost_files(struct finding *miss, struct resolver *resolver,
                                 const struct request *request)
{
    struct findings lost = {.merges = true};

    find_lost_files(&lost, resolver, request->component, request->majors);
    if (!lost.count)
        return NO_FIX;

    const struct finding *first = lost.items[0];

    ARRAY_PUSH(miss->details, {first->message});
    return !request->file_name || text_after(path_name(first->paths[0]), request->file_name)
               ? first->fix
               : NO_FIX;
}

static const char *item_title(const struct item *item)
{
    const struct component *component = item->component;
    const char *name = item->request->file_name ?: component->name;

    if (component->kind == KIND_HEADER || component->kind == KIND_ROOT ||
        component->kind == KIND_STUB)
        return pool_printf("The %s %s%s", name, kind_name(component->kind),
                           component->kind == KIND_HEADER ? " directory" : "");
    if (!item->needed_by)
        return name;
    return pool_printf("%s, which %s %s,", name, item->needed_by->component->name,
                       item->optional ? "may open" : "needs");
}

static struct finding *unreachable(const struct subject *subject, const struct item *item)
{
    const struct copy *copy = item->request->unreachable;

    if (text_equal(item->soname, copy->soname))
        return finding_new(
            (struct finding){ID_NOT_FOUND, advise_library_dir(subject, path_parent(copy->path))},
            "The loader would not find %s. It is installed but unreachable, at %s.", item->soname,
            copy->path);
    return finding_new(
        (struct finding){ID_NOT_FOUND,
                         fix_manual("The linker needs a link of that name in a -L directory, but "
                                    "never put stubs on LD_LIBRARY_PATH.")},
        "The loader would not find %s. Programs that run open %s, which is at %s.", item->soname,
        copy->soname, copy->path);
}

struct finding *miss_explain(const struct answer *answer, const struct item *item,
                             struct bounds bounds)
{
    struct resolver *resolver = answer->question->resolver;
    const struct request *request = item->request;
    int major = majors_single(request->majors);
    struct finding model = {ID_NOT_FOUND};

    if (request->unreachable)
        return unreachable(resolver->subject, item);

    add_files_met(&model, resolver, item);
    add_other_generation(&model, resolver, item->component);
    model.fix = add_lost_files(&model, resolver, request);
    if (!model.fix.count || bounds.count || request->series || request->pin)
        model.fix = advise_request(resolver, request, bounds, major ?: answer->cuda);

    struct fix capability = advise_capability(resolver->subject, item->soname ?: "");

    if (capability.count)
        model.fix = capability;
    if (major && major == answer->cuda)
        return finding_new(model, "%s was not found for CUDA %d, which is %s.", item_title(item),
                           major, answer->cuda_reason);
    return finding_new(model, "%s was not found.", item_title(item));
}

const char *miss_hint(const struct finding *miss)
{
    struct buffer headline = {0};
    struct fix lines = {0};

    /* What follows the first line is pasted, so a newline in a path must not end that line. */
    text_escape(&headline, miss->message);
    ARRAY_FOR_EACH (detail, miss->details)
        lines = fix_then(lines, fix_manual("%s", detail->message));
    return pool_printf("%s\n%s", pool_take(&headline), fix_text(fix_then(lines, miss->fix)));
}
