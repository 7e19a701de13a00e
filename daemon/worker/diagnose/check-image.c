#include "diagnose/check-image.h"

#include "advice/containers.h"
#include "advice/driver.h"
#include "catalog/releases.h"
#include "container/demand.h"
#include "container/specs.h"
#include "diagnose/admission.h"
#include "diagnose/check-binds.h"
#include "diagnose/releases.h"

static struct finding *foreign_processor(const struct image *image)
{
    struct loader *own = image->plan->driver->tree.loader;
    const char *arch = loader_arch(image->tree.loader);
    struct finding model = image_model(ID_IMAGE_PLATFORM, "image", NULL);

    if (!own || text_equal(arch, loader_arch(own)))
        return NULL;
    model.severity = SEVERITY_ERROR;
    model.fix = fix_manual("Use the build of the image for %s.", loader_arch(own));
    return finding_new(model, "It is for %s, and this machine is %s.", arch, loader_arch(own));
}

static struct finding *unfit_libc(const struct image *image)
{
    const struct mount *libcuda = plan_find_library(image->plan, LIBCUDA);
    struct finding model = image_model(ID_IMAGE_PLATFORM, "image", NULL);
    struct strings needed = libcuda ? libcuda->object->elf.needed : (struct strings){0};
    struct strings missing = {0};

    model.fix = fix_manual("Base the image on a distribution that has glibc.");
    if (loader_is_musl(image->tree.loader))
        return finding_new(
            model, "Its C library is musl, and NVIDIA builds the driver's libraries for glibc.");
    if (!image_has_loader(&image->tree)) {
        model.severity = SEVERITY_ERROR;
        return finding_new(model, "It has no %s, so nothing in it can load the driver.",
                           loader_interpreter(image->tree.loader));
    }
    ARRAY_FOR_EACH (name, needed)
        if (!text_after(*name, "ld-") && !plan_find_library(image->plan, *name) &&
            !loader_open(image->tree.loader, *name, NULL))
            ARRAY_PUSH(missing, *name);
    if (!missing.count)
        return NULL;
    return finding_new(model, "It seems to lack what libcuda needs: %s.",
                       strings_join(missing, ", "));
}

static bool serves(const struct plan *plan, unsigned capability)
{
    ARRAY_FOR_EACH (mount, plan->mounts)
        if ((*mount)->object && (*mount)->capabilities != CAPABILITY_ALL &&
            (*mount)->capabilities & capability &&
            !((*mount)->capabilities & CAPABILITY_DEFAULT & ~capability))
            return true;
    return false;
}

/* Servers are often installed without the libraries for video and graphics. */
static void check_capabilities(struct findings *findings, const struct start *start)
{
    const struct plan *plan = start->offer->plan;
    const char *list = subject_getenv(start->image, CAPABILITIES_VARIABLE);
    struct finding model = image_model(ID_IMAGE_CAPABILITY, CAPABILITIES_VARIABLE, NULL);
    unsigned capability;

    if (start->capabilities_flaw) {
        model.fix = fix_manual("Correct the variable.");
        FINDINGS_ADD(findings, model, "The container will not start: %s.",
                     start->capabilities_flaw);
        return;
    }
    model.severity = SEVERITY_WARNING;
    ARRAY_FOR_EACH (word, demand_words(plan->filled ? list : NULL)) {
        capabilities_parse(*word, &capability);
        if (capability == CAPABILITY_ALL || capability == CAPABILITY_COMPAT32)
            continue;
        model.about = *word;
        model.fix = capability == CAPABILITY_VIDEO
                        ? advise_companion(plan->subject, plan->driver, "libnvcuvid.so.1")
                        : fix_manual("Install the rest of the driver on the host.");
        if (!serves(plan, capability))
            FINDINGS_ADD(findings, model,
                         "The image asks for this capability, and the host has no library for it.");
    }
}

/* @image is the same image with plain mounts. Where those are in use, their failing is a warning.
 */
static struct finding *judge_libcuda(const struct start *start, const struct image *image)
{
    const struct fitting *fitting = start->fitting;
    struct finding model = image_model(ID_IMAGE_SHADOW, LIBCUDA, image_search_end(image, LIBCUDA));
    const char *taken = fitting->compat.verdict == COMPAT_CHOSEN
                            ? pool_printf("the image's %s", fitting->compat.library.path)
                        : image->libcuda.object
                            ? pool_printf("the host's, not the image's %s", image->libcuda.path)
                            : "the host's";
    struct findings plain = {0};

    if (fitting->needs_variables) {
        model.fix = fix_manual("Build the image with no directory that is named like a library.");
        return finding_new(model, "Only LD_LIBRARY_PATH leads past the image's own files, and a "
                                  "command that is started by exec does not get that.");
    }
    check_binds(&plain, image, &fitting->compat);
    if (!findings_have_error(plain) && image->level == fitting->level)
        return finding_new(image_model_met(model), "The loader takes %s.", taken);
    if (text_equal(installed_cdi_kind(start->image), CDI_OWN_KIND))
        model.fix =
            fix_manual("Start it through cudaq-runtime, not with --device " CDI_OWN_KIND ".");
    return finding_new(
        model.fix.count ? model : image_model_met(model),
        "Under cudaq-runtime the loader takes %s. A CDI spec alone does not bring that "
        "about; see --cdi.",
        taken);
}

static struct finding *judge_compat(const struct compat *compat, int host_level)
{
    if (compat->verdict != COMPAT_CHOSEN)
        return compat_unused(compat, host_level);
    return finding_new(image_model_met(compat_model(&compat->library)),
                       "It is allowed here, and serves CUDA %s.",
                       level_text(compat->library.level) ?: "of its own");
}

int image_check_served(const struct image_check *check)
{
    const struct start *start = check->start;

    return check->by_binds ? image_new(start->image, start->offer->plan)->level : start->level;
}

bool check_image_start(struct findings *findings, const struct image_check *check)
{
    const struct start *start = check->start;
    const struct driver_report *driver = start->offer->verdict.driver;
    const struct image *image = image_new(start->image, start->offer->plan);
    struct finding *foreign = foreign_processor(image);

    findings_push(findings, foreign ?: unfit_libc(image));
    if (foreign)
        return false;

    check_capabilities(findings, start);
    if (start->fitting && check->by_binds) {
        check_binds(findings, image, &start->fitting->compat);
    } else if (start->fitting && plan_find_library(image->plan, LIBCUDA)) {
        findings_push(findings, judge_libcuda(start, image));
        findings_push(findings, judge_compat(&start->fitting->compat, driver->level));
    }
    check_admission(findings, demand_requirements(start->image->variables), driver,
                    start->offer->chosen, image_check_served(check));
    return true;
}

void check_image(struct findings *findings, const struct image_check *check)
{
    struct driver_report served = *check->start->offer->plan->driver;
    int level = check->level ?: image_own_level(check->start->image);

    served.level = image_check_served(check);
    if (check_image_start(findings, check)) {
        if (level)
            check_release(findings, &served, level);
        if (check->named && check->named != level)
            check_release(findings, &served, check->named);
    }

    const char *denied = view_faults(check->start->image->view)->denied_path;
    struct finding model = image_model(ID_IMAGE_ACCESS, "image", denied);

    model.fix = fix_manual("Check it as root.");
    if (denied)
        FINDINGS_ADD(findings, model,
                     "This user may not read %s, so the verdict may miss something.", denied);
}
