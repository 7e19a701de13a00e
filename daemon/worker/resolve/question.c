#include "resolve/question.h"

#include <string.h>
#include <strings.h>

#include "common/version.h"
#include "resolve/pins.h"
#include "resolve/version.h"

/*
 * CuPy's _wheel.json, honoured as CuPy honours it. A wheel will do if it is of the pinned major and
 * not older than "min_pypi_version". Anywhere else the file must have the pinned name.
 */

/* Older files have one "filename". */
static const char *pinned_file(const cJSON *entry, const struct component *library)
{
    const char *single = json_get_string(entry, "filename");

    JSON_FOR_EACH (name, json_get(entry, "filenames"))
        if (cJSON_IsString(name) && library_file_numbers(library, name->valuestring))
            return name->valuestring;
    return single && library_file_numbers(library, single) ? single : NULL;
}

/* What @pins, which may be NULL, say of @component; or NULL. */
static const struct pin *pin_find(const cJSON *pins, const struct component *component)
{
    const char *key = component->package->cupy_name;
    const cJSON *entry = key ? json_get(pins, key) : NULL;
    const char *version = json_get_string(entry, "version");

    if (!version_numbers(version))
        return NULL;

    struct pin *pin = POOL_NEW(struct pin);
    const char *oldest = version_numbers(json_get_string(entry, "min_pypi_version"));
    pin->version = version_numbers(version);
    pin->oldest = oldest ? oldest : pin->version;
    pin->file = component->kind == KIND_LIBRARY ? pinned_file(entry, component) : NULL;
    if (!text_equal(json_get_string(pins, "packaging"), "conda"))
        pin->tree = pool_printf("%s/%s/%s", json_get_string(pins, "cuda"), key, version);
    return pin;
}

static const char *compatibility_objection(const struct pin *pin, const char *version)
{
    if (!version)
        return NULL;
    if (!versions_agree(version_head(pin->version, 1), version))
        return pool_printf("is version %s, but the pins want major %s", version,
                           version_head(pin->version, 1));
    if (!versions_agree(version, pin->oldest) && version_compare(version, pin->oldest) < 0)
        return pool_printf("is version %s, older than the pinned %s", version, pin->oldest);
    return NULL;
}

/* Why @copy does not meet @pin, or NULL. */
static const char *pin_objection(struct resolver *resolver, const struct pin *pin,
                                 const struct copy *copy)
{
    const struct place *place = copy->notes->place;
    const char *version = copy_version(resolver, copy);

    if (place->type == PLACE_CUPY &&
        !(pin->tree && path_below(path_below(copy->path, place->path), pin->tree)))
        return pin->tree ? pool_printf("is not in the pinned %s", pin->tree)
                         : "is in a tree that CuPy from conda does not use";

    /* Conda's solver, not the file, chooses the version for a CuPy from conda. */
    if (copy->installation->type == INSTALLATION_WHEELS || !pin->file || !pin->tree) {
        const char *wanted = pin->file ? library_soname_of(copy->component, pin->file) : NULL;
        if (!version && wanted && !text_equal(wanted, copy->soname))
            return pool_printf("is not the pinned %s", wanted);
        return compatibility_objection(pin, version);
    }
    if (text_equal(path_name(copy->real_path), pin->file) ||
        view_same_file(resolver->view, copy->path, path_join(path_parent(copy->path), pin->file)))
        return NULL;
    return pool_printf("is not the pinned %s", pin->file);
}

/* Makes @error, if there is one, the answer. Returns whether the question can go on. */
static bool question_check(struct question *question, const char *error)
{
    question->answer->error = error;
    return !error;
}

const char *query_parse_kind(const struct query *query, enum kind *kind)
{
    if (kind_parse(query->kind, kind))
        return NULL;
    return pool_printf(
        "unknown kind '%s'; the kinds are library, header, program, static, bitcode, root and stub",
        query->kind);
}

const char *query_parse_cuda(const struct query *query, majors_t *majors)
{
    const char *cuda = query->cuda;
    const char *numbers = version_numbers(cuda);

    *majors = majors_of_version(numbers);
    if (!cuda || strcasecmp(cuda, "any") == 0)
        return NULL;
    if (*majors != MAJORS_ANY &&
        (text_equal(cuda, numbers) || text_equal(cuda + strlen(numbers), ".x")))
        return NULL;
    return pool_printf("'%s' is no CUDA version; give one like 12 or 12.4, or any", cuda);
}

static const char *unknown_name_error(const char *name, enum kind kind)
{
    const struct component *other = catalog_find(name, KIND_ANY);
    struct strings close = catalog_suggest(name, kind);

    if (other)
        return pool_printf("'%s' is not known as the kind %s, but it is as %s", name,
                           kind_name(kind), kind_name(other->kind));
    if (close.count)
        return pool_printf("unknown name '%s'; did you mean %s?", name,
                           strings_join(close, " or "));
    return pool_printf("unknown name '%s'; give one like cublas or nvcc, or a soname like "
                       "libcudnn.so.9",
                       name);
}

struct request *request_new(const struct question *question, const struct component *component)
{
    struct request *request = POOL_NEW(struct request);
    const char **error = &question->answer->error;

    *error = *error ?: pins_check_entry(question->pins, question->query->pins, component);
    request->component = component;
    request->pin = pin_find(question->pins, component);
    if (component->kind == KIND_HEADER && component->package->family == FAMILY_TOOLKIT)
        request->release = question->release;
    return request;
}

/* Holds the question to @majors, which @source names. Returns false if it cannot be. */
static bool question_hold(struct question *question, majors_t majors, const char *source)
{
    const char **reason = &question->answer->cuda_reason;

    if (question->mixes || majors == MAJORS_ANY)
        return true;
    if (!(question->majors & majors))
        return question_check(
            question,
            pool_printf("%s is for CUDA %s, but CUDA %s is %s; only --cuda any mixes them", source,
                        majors_text(majors), majors_text(question->majors), *reason));
    if (question->majors & ~majors)
        *reason = pool_printf("set by %s", source);
    question->majors &= majors;
    question->major_named = majors_single(question->majors);
    return true;
}

static bool question_add_name(struct question *question, const char *name, enum kind kind)
{
    const struct component *component = catalog_find(name, kind);

    if (!component)
        return question_check(question, unknown_name_error(name, kind));
    if (question->query->loader && component->kind != KIND_LIBRARY)
        return question_check(
            question, pool_printf("the loader opens only libraries, and '%s' is none", name));

    struct request *request = request_new(question, component);
    const char *ending = strstr(name, ".so");
    const struct component *library = ending ? catalog_find(name, KIND_LIBRARY) : NULL;
    request->minor = question->minor;
    request->scan = scan_of(question->resolver, component);
    ARRAY_PUSH(question->requests, request);
    if (!library)
        return true;

    const char *file_name = pool_printf("%s%s", library->file, ending);
    const char *soname = library_soname_of(library, file_name);
    if (component == library)
        *(ending[3] ? &request->file_name : &request->link_name) = file_name;
    else if (ending[3] && component->macros && library->package->family == FAMILY_ADDON)
        request->series = version_head(library_file_numbers(library, soname), 1);
    return question_hold(question, library_soname_majors(library, soname), file_name);
}

static bool question_add_file(struct question *question, const char *file)
{
    struct resolver *resolver = question->resolver;
    const char *path = subject_path(resolver->subject, file);
    const struct copy *known = path ? resolver_identify(resolver, path) : NULL;

    if (!known)
        return true;

    struct request *request = POOL_NEW(struct request);
    request->component = known->component;
    request->scan = scan_of_library(resolver, known->component, known->object);
    ARRAY_PUSH(question->requests, request);
    return question_hold(question, known->majors, path);
}

static bool question_parse_major(struct question *question)
{
    const char *cuda = question->query->cuda, *pins = question->query->pins;
    majors_t majors;

    question->majors = MAJORS_ANY;
    if (!question_check(question, query_parse_cuda(question->query, &majors)) ||
        (pins &&
         !question_check(question, pins_read(question->resolver->subject, pins, &question->pins))))
        return false;
    question->mixes = cuda && majors == MAJORS_ANY;

    const char *pinned = json_get_string(question->pins, "cuda");
    question->release = question->minor = version_head(version_numbers(cuda), 2);
    if (!question->release && !question->mixes)
        question->release = version_head(version_numbers(pinned), 2);
    return question_hold(question, majors, "--cuda") &&
           question_hold(question, majors_of_version(pinned), question->query->pins);
}

bool question_parse(struct question *question)
{
    const struct query *query = question->query;
    enum kind kind;

    if (query->all && query->loader)
        return question_check(question, "--all and --loader exclude each other");
    if (!question_check(question, query_parse_kind(query, &kind)) ||
        !question_parse_major(question))
        return false;
    if (query->file && !question_add_file(question, query->file))
        return false;
    ARRAY_FOR_EACH (name, query->names)
        if (!question_add_name(question, *name, kind))
            return false;
    return true;
}

bool component_is_bound(const struct component *component)
{
    enum family family = component->package->family;

    return (family == FAMILY_TOOLKIT || family == FAMILY_ADDON) &&
           component->kind != KIND_PROGRAM && component->kind != KIND_ROOT;
}

const char *request_objection(struct resolver *resolver, const struct request *request,
                              const struct copy *copy)
{
    const char *name = request->file_name;
    const char *release = request->release && copy->installation->type == INSTALLATION_WHEELS
                              ? copy_release(resolver, copy)
                              : NULL;
    const char *version = request->series ? copy_version(resolver, copy) : NULL;

    if (name && !text_equal(name, copy->soname) && !text_equal(name, path_name(copy->path)) &&
        !text_equal(name, path_name(copy->real_path)))
        return pool_printf("is not %s", name);
    if (release && !versions_agree(release, request->release))
        return pool_printf("is from CUDA %s, not %s", release, request->release);
    if (version && !versions_agree(version, request->series))
        return pool_printf("is version %s, not %s", version, request->series);
    return request->pin ? pin_objection(resolver, request->pin, copy) : NULL;
}

/* A minor chooses only among the toolkits that nothing of the caller's names. */
const char *request_reservation(struct resolver *resolver, const struct request *request,
                                const struct copy *copy)
{
    enum stage stage = place_stage(copy->notes->place);

    if (copy_is_last_resort(copy))
        return "is empty";
    if (!request->minor || stage < STAGE_CANARY || stage > STAGE_HPC_SDK)
        return NULL;

    const char *release = copy_release(resolver, copy);
    return release && !versions_agree(release, request->minor)
               ? pool_printf("is from CUDA %s, not %s", release, request->minor)
               : NULL;
}

const struct copy *request_find(struct resolver *resolver, const struct request *request,
                                majors_t majors)
{
    const struct copy *other_minor = NULL;
    const struct copy *empty = NULL;
    const struct copy *copy;

    for (size_t i = 0; (copy = scan_copy(resolver, request->scan, i)); i++) {
        if (!(copy->majors & majors) || request_objection(resolver, request, copy))
            continue;
        if (copy_is_last_resort(copy))
            empty = empty ? empty : copy;
        else if (request_reservation(resolver, request, copy))
            other_minor = other_minor ? other_minor : copy;
        else if (!other_minor || copy_release(resolver, copy))
            return copy;
    }
    return other_minor ? other_minor : empty;
}
