/* A framework against the releases that its own wheel asks for. */
#include "common/text.h"
#include "common/version.h"
#include "doctor/rules.h"

/* Markers are not judged, so of several for one package the most lenient counts. */
static const struct requirement *requirement_on(const struct framework *framework,
                                                const struct library *library)
{
    const struct requirement *found = NULL;

    if (!library || !library->component || !framework->major)
        return NULL;

    struct strings names =
        words_spell(library->component->package->pip, majors_of(framework->major));
    ARRAY_FOR_EACH (requirement, framework->requirements)
        if (strings_contain(names, requirement->name) &&
            (!found || version_compare(requirement->minimum, found->minimum) < 0))
            found = requirement;
    return found;
}

/* By major and minor, as the frameworks' own checks go. False if either is not known. */
static bool is_older(const char *version, const struct requirement *requirement)
{
    const char *has = version_head(version, 2), *wants = version_head(requirement->minimum, 2);

    return has && wants && version_compare(has, wants) < 0;
}

const char *fix_by_requirement(const struct doctor *doctor, const struct framework *framework,
                               const struct library *library)
{
    const struct requirement *requirement = requirement_on(framework, library);
    struct strings lines = {0};

    if (!requirement)
        return NULL;

    const struct distribution *wheel = doctor_distribution(doctor, requirement->name);
    if (library_setting(library))
        ARRAY_PUSH(lines, pool_printf("Remove %s.", library_setting(library)));
    if (!wheel || version_compare(wheel->version, requirement->minimum) < 0)
        ARRAY_PUSH(lines, pool_printf("pip install %s", shell_quote(requirement->text)));
    return lines.count ? strings_join(lines, "\n") : NULL;
}

static void judge_cudnn(struct doctor *doctor, const struct framework *framework,
                        const struct library *cudnn)
{
    const struct requirement *requirement = requirement_on(framework, cudnn);

    if (!requirement || !is_older(cudnn->version, requirement))
        return;
    doctor_report(
        doctor,
        (struct finding){
            .id = "cudnn-too-old",
            .severity = SEVERITY_WARNING,
            .fix = fix_by_requirement(doctor, framework, cudnn)
                       ?: pool_printf("Remove %s, which hides the wheel's copy.", cudnn->path),
            .paths = {cudnn->path, framework->file},
            .causes = {cause_library(doctor, cudnn), cause_package(cudnn->component)},
        },
        "%s asks for %s, but gets %s, %s. It refuses a cuDNN older than the one it was built with.",
        framework->title, requirement->text, library_text(cudnn), library_origin_text(cudnn));
}

/* Other libraries that are too old show by their symbols. cuDNN's stay the same within a major. */
void find_old_cudnn(struct doctor *doctor)
{
    const struct component *cudnn = catalog_find("cudnn", KIND_LIBRARY);

    ARRAY_FOR_EACH (framework, doctor->frameworks)
        ARRAY_FOR_EACH (library, framework->inspection->libraries)
            if ((*library)->component == cudnn && (*library)->state == LIBRARY_OK)
                judge_cudnn(doctor, framework, *library);
}
