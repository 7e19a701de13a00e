#include "check/image.h"

#include <string.h>

#include "check/names.h"
#include "common/text.h"
#include "driver/releases.h"
#include "resolve/resolve.h"

static cJSON *read_variables(struct call *call)
{
    struct strings assignments = call_get_strings(call, "image_env");
    cJSON *env = cJSON_CreateObject();

    json_add_string(env, "PATH", IMAGE_DEFAULT_PATH);
    ARRAY_FOR_EACH (text, assignments) {
        const char *sign = strchr(*text, '=');

        if (!sign || sign == *text)
            return call_fail(call, ERROR_PARAMS, "--image-env needs NAME=VALUE, not \"%s\"", *text);

        const char *name = pool_strndup(*text, (size_t)(sign - *text));
        cJSON_DeleteItemFromObjectCaseSensitive(env, name);
        json_add_string(env, name, sign + 1);
    }
    return env;
}

/* Those that NVIDIA's runtime would enforce. JETPACK is no expression, but asks for more mounts. */
static cJSON *params_with_requirements(const cJSON *params, const cJSON *env)
{
    const char *disabled = json_get_string(env, "NVIDIA_DISABLE_REQUIRE");
    cJSON *all = cJSON_Duplicate(params, true);
    cJSON *list =
        cJSON_GetObjectItemCaseSensitive(all, "require") ?: cJSON_AddArrayToObject(all, "require");
    const cJSON *variable;

    if (strings_contain(strings_split("1 t T true True TRUE", " "), disabled))
        return all;
    cJSON_ArrayForEach (variable, env) {
        const char *kind = text_after(variable->string, "NVIDIA_REQUIRE_");

        if (kind && !text_after(kind, "JETPACK") && *variable->valuestring)
            json_push_string(list, variable->valuestring);
    }
    return all;
}

/* Returns NULL, or what @view is if it is a container's packaging and not its files. */
static const char *describe_packaging(struct view *view)
{
    if (view_exists(view, "/usr") || view_exists(view, "/bin"))
        return NULL;
    if (view_is_file(view, "/config.json") && view_is_directory(view, "/rootfs"))
        return "an OCI bundle; name its rootfs";
    if (view_is_file(view, "/oci-layout") || view_is_file(view, "/manifest.json"))
        return "an image in layers; unpack it, or name what `podman image mount` prints";
    return NULL;
}

/* Returns NULL after call_fail(). */
static struct view *enter_image(struct call *call, const char *named, const char *path)
{
    struct view *view;

    if (!path || view_enter(&view, call->view, path) < 0 ||
        view_access(call->view, path, X_OK) < 0) {
        call_fail(call, ERROR_PARAMS,
                  "--image needs the directory of an unpacked image, not \"%s\"", named ?: "");
        return NULL;
    }

    const char *packaging = describe_packaging(view);
    if (packaging)
        call_fail(call, ERROR_PARAMS, "the --image \"%s\" is %s", named, packaging);
    return packaging ? NULL : view;
}

struct image *image_open(struct call *call)
{
    const char *named = json_get_string(call->params, "image");
    const char *path = named && *named ? call_absolute_path(call, named) : NULL;
    struct config *config = POOL_NEW(struct config);
    struct image *image = POOL_NEW(struct image);
    struct view *view = enter_image(call, named, path);

    if (!view)
        return NULL;
    if (json_get_bool(call->params, "launch")) {
        call_fail(call, ERROR_PARAMS, "--launch runs a kernel, and nothing in an --image is run");
        return NULL;
    }

    const cJSON *env = read_variables(call);
    if (!env)
        return NULL;
    image->call = (struct call){call->method, params_with_requirements(call->params, env),
                                view,         config,
                                path,         .env = env,
                                .cwd = "/",   .reply = call->reply};
    image->tree = (struct driver_tree){
        view, loader_new(view, json_get_string(env, "LD_LIBRARY_PATH"), "/", true), ""};
    return image;
}

const struct driver_report *image_meet_driver(struct image *image, struct call *call)
{
    image->plan = plan_make(call, CAPABILITY_DEFAULT, 0);
    image->driver = *image->plan->driver;
    image->driver.verdict = image->plan->verdict;
    image_cover(image);
    image->libcuda = library_describe(&image->tree, image_find_shadow(image, LIBCUDA));
    if (image->libcuda.compat && !compat_refusal(image, &image->libcuda))
        image->driver.level = image->libcuda.level;
    return &image->driver;
}

/* Returns whether the image is for this machine's processor. */
static bool check_platform(struct checks *checks, const struct image *image)
{
    struct loader *loader = image->tree.loader;
    struct loader *own = image->driver.tree.loader;
    const struct mount *libcuda = plan_find_library(image->plan, LIBCUDA);
    struct check check = {"image-platform", "image", CHECK_WARNING};
    struct strings missing = {0};

    if (own && !text_equal(loader_arch(loader), loader_arch(own))) {
        check.status = CHECK_FAIL;
        check.fix = pool_printf("# Use the image's build for %s.", loader_arch(own));
        checks_add(checks, check, "It is for %s, and this machine is %s.", loader_arch(loader),
                   loader_arch(own));
        return false;
    }
    check.fix = "# Base the image on a distribution that has glibc.";
    if (loader_is_musl(loader)) {
        checks_add(checks, check,
                   "Its C library is musl, and NVIDIA builds the driver's libraries for glibc.");
        return true;
    }
    for (size_t i = 0; libcuda && i < libcuda->object->elf.needed.count; i++) {
        const char *name = libcuda->object->elf.needed.items[i];

        if (!text_after(name, "ld-") && !plan_find_library(image->plan, name) &&
            !loader_open(loader, name, NULL))
            ARRAY_PUSH(missing, name);
    }
    if (missing.count)
        checks_add(checks, check, "It seems to lack what libcuda needs: %s.",
                   strings_join(missing, ", "));
    return true;
}

/* The CUDA version of the runtime that a program in the image would be given; 0 if it has none. */
static int image_level(struct image *image)
{
    static const char *const tellers[] = {"cudart", "nvrtc", "cublas"};
    struct resolver *resolver = resolver_new(&image->call);

    for (size_t i = 0; resolver && i < LENGTH(tellers); i++) {
        const struct component *library = catalog_find(tellers[i], KIND_LIBRARY);
        struct copies copies = resolver_copies(resolver, library);
        if (copies.count)
            return copy_level(resolver, copies.items[0]);
    }

    const char *stated = call_getenv(&image->call, "CUDA_VERSION");
    return stated ? level_parse(stated) : 0;
}

void check_image(struct checks *checks, struct image *image, int level)
{
    if (!check_platform(checks, image))
        return;
    check_mount_points(checks, image);
    check_shadows(checks, image);

    struct driver_report served = image->driver;
    int own = level ? level : image_level(image);
    served.level = check_compat(checks, image, own);
    if (own)
        check_toolkit(checks, &served, own);

    const char *denied = view_faults(image->tree.view)->denied_path;
    if (denied)
        checks_add(checks,
                   (struct check){"image-access", "image", CHECK_WARNING,
                                  .fix = "# Check it as root.", .path = denied},
                   "This user may not read %s, so the verdict may miss something.", denied);
}
