/*
 * The parts that NVRTC and cuDNN open on demand. No DT_NEEDED names them, so a library loads well
 * and then fails at its first real use.
 */
#include <string.h>

#include "common/text.h"
#include "common/version.h"
#include "doctor/rules.h"
#include "driver/releases.h"

struct part {
    const struct inspection *inspection;
    const struct library *parent;
    const struct component *component;
    const char *soname;
    const char *own_path; /* Where it would lie beside its parent. */
};

static const char *parent_version(const struct part *part)
{
    return part->parent->version ? pool_printf(" (%s)", part->parent->version) : "";
}

static const char *parent_directory(const struct library *parent)
{
    return path_parent(parent->copy->real_path);
}

/* From cuDNN 9 on, it is the graph library that opens the engines. */
static const struct object *part_opener(struct doctor *doctor, const struct part *part)
{
    const char *name = part->component->name;

    if (!text_after(name, "cudnn_engines") && !text_equal(name, "cudnn_heuristic"))
        return part->parent->hit.object;

    const char *soname = pool_printf("libcudnn_graph%s", strstr(part->soname, ".so"));
    const struct object *graph = loader_search(doctor->loader, part->parent->scope, soname).object;
    if (!graph) /* Then its users open the one beside the front by its path. */
        graph = loader_examine(doctor->loader, path_join(parent_directory(part->parent), soname));
    return graph->state == OBJECT_OK ? graph : part->parent->hit.object;
}

static struct loader_hit part_search(struct doctor *doctor, const struct part *part)
{
    const struct object *opener = part_opener(doctor, part);
    const struct loader_scope *scope = part->parent->scope;

    ARRAY_FOR_EACH (library, part->inspection->libraries)
        if (text_equal((*library)->name, part->soname))
            return (*library)->hit;
    if (opener != part->parent->hit.object)
        scope = loader_scope_new(doctor->loader, opener, scope);
    return loader_search(doctor->loader, scope, part->soname);
}

/* Which parts cuDNN opens changes from release to release, but it holds their names. */
static bool part_is_wanted(struct doctor *doctor, const struct part *part)
{
    bool is_builtins = part->component->flags & SONAME_HAS_MINOR;

    return (is_builtins && view_exists(doctor->view, part->own_path)) ||
           doctor_file_mentions(doctor, part_opener(doctor, part)->real_path,
                                library_link_name(part->component));
}

static void judge_found(struct doctor *doctor, const struct part *part, struct loader_hit hit)
{
    const struct copy *copy = resolver_identify(doctor->resolver, hit.object->path);
    const char *version = copy ? copy_version(doctor->resolver, copy) : NULL;
    const char *own = part->parent->version;

    if (!copy || part->component->flags & SONAME_HAS_MINOR ||
        text_equal(path_parent(copy->real_path), parent_directory(part->parent)) ||
        (own && version && versions_agree(own, version)) ||
        (!own && !text_after(path_name(part->parent->path), "libcudnn.")) ||
        !(view_exists(doctor->view, part->own_path) || part_is_wanted(doctor, part)))
        return;

    bool by_variable = hit.rule == LOADER_LIBRARY_PATH;
    doctor_report(
        doctor,
        (struct finding){
            .id = "foreign-part",
            .severity = own && version ? SEVERITY_ERROR : SEVERITY_WARNING,
            .fix = by_variable
                       ? pool_printf("Remove %s from LD_LIBRARY_PATH, or make the two the "
                                     "same version.",
                                     hit.directory)
                       : "Remove that other installation, or make the two the same version.",
            .paths = {copy->path, part->parent->path},
            .causes = {by_variable ? cause_directory(doctor, hit.directory) : NULL,
                       pool_printf("foreign parts of %s", cause_package(part->component))},
        },
        "%s%s would open %s%s, a part of another installation. Parts of different versions refuse "
        "to work together.",
        part->parent->path, parent_version(part), copy->path,
        version ? pool_printf(" (%s)", version) : "");
}

static const char *installed_part(struct doctor *doctor, const struct part *part)
{
    struct copies copies = resolver_copies(doctor->resolver, part->component);

    if (view_exists(doctor->view, part->own_path))
        return part->own_path;
    ARRAY_FOR_EACH (copy, copies)
        if (text_equal((*copy)->soname, part->soname))
            return (*copy)->path;
    return NULL;
}

/* A copy of the parent under another major's soname, or NULL. */
static const struct copy *other_generation(struct doctor *doctor, const struct part *part)
{
    struct copies copies = resolver_copies(doctor->resolver, part->parent->component);
    const char *ending = strstr(part->soname, ".so");

    ARRAY_FOR_EACH (copy, copies)
        if (!text_ends_with((*copy)->soname, ending))
            return *copy;
    return NULL;
}

/* A front that a package bundles is harmless until the GPU is used, so cuDNN may well be absent. */
static void judge_absent(struct doctor *doctor, const struct part *part)
{
    const struct library *parent = part->parent;
    bool is_builtins = part->component->flags & SONAME_HAS_MINOR;
    const char *installed = installed_part(doctor, part);
    const struct copy *other = installed || is_builtins ? NULL : other_generation(doctor, part);
    struct finding finding = {.severity = SEVERITY_WARNING,
                              .causes = {cause_package(part->component)}};

    if ((!installed && !other && !is_builtins) || !part_is_wanted(doctor, part))
        return;
    finding.paths[0] = installed ? installed : other ? other->path : part->own_path;
    finding.paths[1] = parent->path;
    if (installed) {
        finding.id = "part-unreachable";
        finding.fix = fix_library_path(path_parent(installed));
        doctor_report(doctor, finding,
                      "%s opens %s by name, and the loader does not find it. It is "
                      "installed as %s.",
                      parent->path, part->soname, installed);
    } else if (other) {
        finding.id = "part-of-other-major";
        finding.fix = "Install that major of cuDNN beside the other, or upgrade the package that "
                      "needs it.\nA link from one major's name to the other's file does not work.";
        doctor_report(doctor, finding,
                      "%s needs %s, but what is installed is %s, whose parts "
                      "cannot stand in for it.",
                      parent->path, part->soname, other->path);
    } else {
        finding.id = "part-missing";
        finding.fix = resolver_install_advice(doctor->resolver, parent->component,
                                              majors_single(parent->copy->majors));
        doctor_report(doctor, finding,
                      "%s needs %s to compile anything, and that is not installed.", parent->path,
                      part->soname);
    }
}

/* NVRTC's part is named for its release, and cuDNN's for the front's major. NULL if unknown. */
static const char *part_soname(struct doctor *doctor, const struct library *parent,
                               const struct component *component)
{
    const char *numbers = strstr(parent->copy->soname, ".so.");

    if (!(component->flags & SONAME_HAS_MINOR)) {
        const char *major = numbers ? strings_split(numbers + strlen(".so."), ".").items[0] : "";
        return words_match(component->sonames, major)
                   ? pool_printf("%s.so.%s", component->file, major)
                   : NULL;
    }
    if (level_parse(parent->version))
        return pool_printf("%s.so.%s", component->file, level_text(level_parse(parent->version)));

    struct strings beside =
        view_glob(doctor->view, parent_directory(parent),
                  pool_printf("%s.so.%d.*", component->file, majors_single(parent->copy->majors)));
    return beside.count ? path_name(beside.items[0]) : NULL;
}

void judge_parts(struct doctor *doctor, const struct inspection *inspection,
                 const struct library *library)
{
    if (!library->copy || !library->scope)
        return;

    const char *list = library->component->needs;
    for (struct word word; word_next(&list, &word);) {
        struct part part = {inspection, library};

        part.component = *word.text == '?' ? catalog_find(word.text + 1, KIND_LIBRARY) : NULL;
        if (!part.component || part.component->package != library->component->package ||
            !(part.soname = part_soname(doctor, library, part.component)))
            continue;
        part.own_path = path_join(parent_directory(library), part.soname);

        struct loader_hit hit = part_search(doctor, &part);
        if (hit.object)
            judge_found(doctor, &part, hit);
        else
            judge_absent(doctor, &part);
    }
}
