/* What is doubtful about an answer, though it stands. */
#include "resolve/question.h"

static void warn_of_shared_path(struct question *question, const struct copy *copy)
{
    struct distributions owners = copy_owners(question->resolver, copy);
    struct strings names = {0};
    struct strings described = {0};

    if (owners.count < 2)
        return;
    ARRAY_FOR_EACH (owner, owners) {
        strings_add(&names, shell_quote((*owner)->name));
        ARRAY_PUSH(described, pool_printf("%s %s", (*owner)->name, (*owner)->version));
    }
    warnings_add(
        &question->answer->warnings, "wheels-share-a-path", NULL,
        pool_printf("Run pip uninstall %s, then install one again.", strings_join(names, " ")),
        "%s belongs to %s. The last one installed overwrote the rest.", copy->path,
        strings_join(described, " and to "));
}

static void warn_of_missing_part(struct question *question, const struct item *item)
{
    const struct component *parent = item->needed_by->component;

    warnings_add(
        &question->answer->warnings, "missing-part", NULL,
        resolver_install_advice(question->resolver, parent, majors_single(question->majors)),
        "%s loads without %s, but fails when it is used.", parent->name,
        item->soname ? item->soname : item->component->name);
}

static void warn_of_item(struct question *question, const struct item *item)
{
    struct resolver *resolver = question->resolver;
    struct warnings *warnings = &question->answer->warnings;
    const struct copy *copy = item->copy;
    const char *problem = copy->object && question->query->loader
                              ? library_objection(resolver, item->component, copy->object)
                              : NULL;

    if (problem)
        warnings_add(warnings, "unusable-library", NULL, NULL, "%s %s.", copy->path, problem);
    else if (!(copy->majors & question->majors))
        warnings_add(warnings, "other-major", NULL, NULL, "%s is from CUDA %s, but CUDA %s is %s.",
                     copy->path, majors_text(copy->majors), majors_text(question->majors),
                     question->answer->cuda_reason);
    if (text_equal(copy->found_via, "platform") && copy->object &&
        !item_loader_object(resolver, item))
        warnings_add(warnings, "driver-unreachable", NULL,
                     pool_printf("Put %s first in LD_LIBRARY_PATH.", path_parent(copy->path)),
                     "%s is present, but unreachable by the loader.", copy->path);
    if (copy->notes->is_empty)
        warnings_add(warnings, "empty-file", NULL, "Install it again.", "%s is empty.",
                     copy->notes->file);
    warn_of_shared_path(question, copy);
}

/* Whether the caller would expect @copy, but the major came from outside its environment. */
static bool is_own_of_other_major(const struct question *question, const struct item *item,
                                  const struct copy *copy)
{
    return !question->major_named && !question->major_is_own && !question->mixes &&
           place_stage(copy->notes->place) <= STAGE_CONDA && !(copy->majors & question->majors) &&
           copy->installation != item->copy->installation && !copy_is_last_resort(copy) &&
           !request_objection(question->resolver, item->request, copy);
}

/* Of the copies before @item's, the first that the caller has put there. */
static void warn_of_passed_over(struct question *question, const struct item *item)
{
    struct warnings *warnings = &question->answer->warnings;

    ARRAY_FOR_EACH (each, item->request->scan->copies) {
        const struct copy *copy = *each;
        if (copy == item->copy)
            return;
        if (copy_is_last_resort(copy) && copy->notes->place->leads) {
            warnings_add(warnings, "empty-file", NULL, "Install it again.",
                         "%s is empty, and was passed over.", copy->path);
            return;
        }
        if (is_own_of_other_major(question, item, copy)) {
            warnings_add(warnings, "environment-passed-over", NULL,
                         pool_printf("Pass --cuda %d to get the environment's copy.",
                                     majors_highest(copy->majors)),
                         "%s was passed over: it is for CUDA %s, but CUDA %s is %s.", copy->path,
                         majors_text(copy->majors), majors_text(question->majors),
                         question->answer->cuda_reason);
            return;
        }
    }
}

static bool minors_differ(const char *a, const char *b)
{
    return a && b && majors_of_version(a) == majors_of_version(b) && !versions_agree(a, b);
}

/* Libraries keep their interface within a major. What goes into a build is made for one minor. */
static bool is_build_input(const struct item *item)
{
    return item->copy && item->component->package->family == FAMILY_TOOLKIT &&
           item->component->kind != KIND_LIBRARY && item->component->kind != KIND_STUB;
}

/* The item whose minor the others should share: the first program, or else the first. */
static const struct item *leading_build_input(const struct answer *answer)
{
    const struct item *first = NULL;

    ARRAY_FOR_EACH (item, answer->items) {
        if (is_build_input(*item) && (*item)->component->kind == KIND_PROGRAM)
            return *item;
        if (is_build_input(*item) && !first)
            first = *item;
    }
    return first;
}

static void warn_of_minor(struct question *question, const struct item *item)
{
    struct resolver *resolver = question->resolver;
    const struct item *lead = is_build_input(item) ? leading_build_input(question->answer) : NULL;

    if (!question->minor && (!lead || lead->copy->installation == item->copy->installation))
        return;

    const char *wanted = question->minor ? question->minor : copy_release(resolver, lead->copy);
    const char *release = copy_release(resolver, item->copy);
    if (minors_differ(release, wanted))
        warnings_add(&question->answer->warnings, "other-minor", NULL,
                     pool_printf("Set CUDA_HOME to a CUDA %s toolkit, or install that release in "
                                 "the environment.",
                                 wanted),
                     "%s is from CUDA %s, but %s %s.", item->copy->path, release,
                     question->minor ? "--cuda asks for"
                                     : pool_printf("%s is from", lead->copy->path),
                     wanted);
}

void question_warn(struct question *question)
{
    ARRAY_FOR_EACH (each, question->answer->items) {
        const struct item *item = *each;
        if (!item->copy) {
            if (item->optional && item->component->flags & SONAME_HAS_MINOR)
                warn_of_missing_part(question, item);
            continue;
        }
        warn_of_item(question, item);
        if (!item->needed_by && !question->query->loader) {
            warn_of_passed_over(question, item);
            warn_of_minor(question, item);
        }
    }
}
