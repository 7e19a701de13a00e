/* The list of findings, in which each cause appears once. */
#include "common/text.h"
#include "doctor/doctor.h"

static void finding_add_path(struct finding *finding, const char *path)
{
    for (size_t i = 0; path && i < FINDING_PATHS_MAX; i++) {
        if (!finding->paths[i])
            finding->paths[i] = path;
        if (text_equal(finding->paths[i], path))
            return;
    }
}

void finding_add_paths(struct finding *finding, struct strings paths)
{
    ARRAY_FOR_EACH (path, paths)
        finding_add_path(finding, *path);
}

static bool share_a_cause(const struct finding *a, const struct finding *b)
{
    for (size_t i = 0; i < LENGTH(a->causes); i++)
        for (size_t j = 0; j < LENGTH(b->causes); j++)
            if (a->causes[i] && text_equal(a->causes[i], b->causes[j]))
                return true;
    return text_equal(a->message, b->message);
}

/* One file speaks for its directory, which may hold dozens with the same fault. */
static bool lie_together(const char *a, const char *b)
{
    return a && b && text_equal(path_parent(a), path_parent(b));
}

void doctor_report(struct doctor *doctor, struct finding finding, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    finding.message = pool_vprintf(format, arguments);
    va_end(arguments);

    ARRAY_FOR_EACH (known, doctor->findings) {
        if (!share_a_cause(known, &finding))
            continue;
        /* A note explains no failure, so it gives way to one. */
        if (known->severity == SEVERITY_NOTE && finding.severity != SEVERITY_NOTE) {
            *known = finding;
        } else if (finding.severity != SEVERITY_NOTE) {
            known->severity = MINIMUM(known->severity, finding.severity);
            if (!lie_together(known->paths[0], finding.paths[0]))
                finding_add_path(known, finding.paths[0]);
        }
        return;
    }
    ARRAY_PUSH(doctor->findings, finding);
}

const char *cause_directory(const struct doctor *doctor, const char *directory)
{
    return view_real_path(doctor->view, directory);
}

const char *cause_library(const struct doctor *doctor, const struct library *library)
{
    return library->path && library->hit.rule == LOADER_LIBRARY_PATH
               ? cause_directory(doctor, library->hit.directory)
               : library->path;
}

const char *cause_package(const struct component *component)
{
    return component ? component->package->pip : NULL;
}

static void finding_to_json(cJSON *object, const struct finding *finding)
{
    struct strings paths = {0};

    for (size_t i = 0; i < FINDING_PATHS_MAX; i++)
        if (finding->paths[i])
            strings_add(&paths, finding->paths[i]);
    json_add_string(object, "id", finding->id);
    json_add_string(object, "severity", severity_name(finding->severity));
    json_add_string(object, "message", finding->message);
    json_add_string(object, "fix", finding->fix);
    json_add_strings(object, "paths", paths.items, paths.count);
}

cJSON *findings_to_json(const struct doctor *doctor)
{
    cJSON *list = cJSON_CreateArray();

    for (enum severity severity = SEVERITY_ERROR; severity <= SEVERITY_NOTE; severity++)
        ARRAY_FOR_EACH (finding, doctor->findings)
            if (finding->severity == severity)
                finding_to_json(json_push_object(list), finding);
    return list;
}
