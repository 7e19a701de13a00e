#include "subject/image/manifest.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "formats/sha256.h"
#include "subject/image/spool.h"

#define HEX_SIZE 64
#define INDEXES_MAX 64 /* How many documents are read in search of the images. */

/* An image for one platform. */
struct build {
    const char *image; /* The same for all builds of one image. */
    struct strings names;
    const cJSON *config;
    const cJSON *layers; /* Descriptors, or the paths of `docker save`. */
};

struct reader {
    struct view *store;
    ARRAY(struct build) builds;
    int documents;
    const char *flaw;
};

/* Keeps the first flaw. Returns NULL. */
PRINTF(2) static void *reader_fail(struct reader *reader, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    reader->flaw = reader->flaw ?: pool_vprintf(format, arguments);
    va_end(arguments);
    return NULL;
}

/* The digest that starts @text, or NULL. A blob's file is named by its digest in every format. */
static const char *digest_in(const char *text)
{
    text = text ? text_after(text, "sha256:") ?: text : "";
    return strspn(text, DIGITS "abcdef") == HEX_SIZE ? pool_strndup(text, HEX_SIZE) : NULL;
}

/* A layout has its blobs in a directory for each algorithm, and podman's docker-dir at the top. */
static const char *path_of(struct reader *reader, const cJSON *descriptor)
{
    const char *digest = json_get_string(descriptor, "digest") ?: "";

    if (!text_after(digest, "sha256:") || !digest_in(digest))
        reader_fail(reader,
                    "the digest \"%.20s...\" is not of SHA-256, the only kind that can be verified",
                    digest);
    return path_join(view_exists(reader->store, "/oci-layout") ? "/blobs/sha256" : "/",
                     digest_in(digest) ?: "");
}

static bool blob_open(struct reader *reader, struct blob *blob, const char *path, int64_t size)
{
    const struct spooled *member = (const struct spooled *)view_content_of(reader->store, path);
    struct view_file file;
    int r = view_stat(reader->store, path, &file);

    *blob = (struct blob){path + 1, .digest = digest_in(path_name(path))};
    if (r == 0)
        blob->extent = member
                           ? member->extent
                           : (struct extent){view_open(reader->store, path), 0, file.stat.st_size};
    if (r < 0 || (r = blob->extent.fd) < 0)
        return reader_fail(reader, "%s %s", blob->name,
                           r == -ENOENT ? "is missing"
                                        : pool_printf("cannot be read: %s", strerror(-r)));
    if (size >= 0 && size != blob->extent.size)
        return reader_fail(reader, "%s has %jd bytes and should have %" PRId64 "%s", blob->name,
                           (intmax_t)blob->extent.size, size,
                           size > blob->extent.size ? ", so it is cut short" : "");
    return true;
}

static const cJSON *document_read(struct reader *reader, const char *path)
{
    const char *why = NULL;
    struct blob blob;
    char *text;
    size_t size;

    if (!blob_open(reader, &blob, path, -1))
        return NULL;
    if (blob.extent.size > MANIFEST_SIZE_MAX)
        return reader_fail(reader, "%s is over the limit of 4 MiB", blob.name);
    if (blob.digest && !text_equal(sha256_of(blob.extent), blob.digest))
        return reader_fail(reader, "%s does not match its digest", blob.name);
    if (view_read(reader->store, path, MANIFEST_SIZE_MAX, &text, &size) < 0)
        return reader_fail(reader, "%s cannot be read", blob.name);
    return json_parse((struct span){text, size}, &why)
               ?: reader_fail(reader, "%s is %s", blob.name, why);
}

static struct strings strings_of(const cJSON *array)
{
    struct strings list = {0};

    JSON_FOR_EACH (item, array)
        if (cJSON_IsString(item))
            ARRAY_PUSH(list, item->valuestring);
    return list;
}

static void add_manifest(struct reader *reader, const cJSON *document, struct build build)
{
    const cJSON *config = json_get(document, "config");

    if (config && strstr(json_get_string(config, "mediaType") ?: "image", "image")) {
        build.config = document_read(reader, path_of(reader, config));
        build.layers = json_get(document, "layers");
        ARRAY_PUSH(reader->builds, build);
    }
}

/* The builds for other platforms are often left out of a layout, and attestations are no images. */
static void add_descriptor(struct reader *reader, const cJSON *descriptor, struct build model)
{
    const char *type = json_get_string(descriptor, "mediaType") ?: "manifest";

    if ((!strstr(type, "manifest") && !strstr(type, "index")) || reader->flaw ||
        json_get(json_get(descriptor, "annotations"), "vnd.docker.reference.type") ||
        !view_exists(reader->store, path_of(reader, descriptor)))
        return;
    if (++reader->documents > INDEXES_MAX) {
        reader_fail(reader, "it has over %d manifests", INDEXES_MAX);
        return;
    }

    const cJSON *document = document_read(reader, path_of(reader, descriptor));

    JSON_FOR_EACH (inner, json_get(document, "manifests"))
        add_descriptor(reader, inner, model);
    add_manifest(reader, document, model);
}

/* A name may be given without its registry, and without the tag "latest". */
static bool is_called(struct strings names, const char *name)
{
    ARRAY_FOR_EACH (known, names)
        ARRAY_FOR_EACH (full, STRINGS(name ?: "", pool_printf("%s:latest", name ?: "")))
            if (text_equal(*known, *full) || text_ends_with(*known, pool_printf("/%s", *full)))
                return true;
    return !name;
}

static void read_layout(struct reader *reader, const char *name)
{
    JSON_FOR_EACH (descriptor, json_get(document_read(reader, "/index.json"), "manifests")) {
        const cJSON *annotations = json_get(descriptor, "annotations");
        struct build model = {json_get(descriptor, "platform") ? "" : path_of(reader, descriptor)};

        ARRAY_FOR_EACH (key,
                        STRINGS("io.containerd.image.name", "org.opencontainers.image.ref.name"))
            if (json_get_string(annotations, *key))
                ARRAY_PUSH(model.names, json_get_string(annotations, *key));
        if (!*model.image && model.names.count)
            model.image = model.names.items[0];
        if (is_called(model.names, name))
            add_descriptor(reader, descriptor, model);
    }
}

static void read_saved(struct reader *reader, const char *name)
{
    const cJSON *document = document_read(reader, "/manifest.json");

    add_manifest(reader, document, (struct build){""});
    JSON_FOR_EACH (entry, cJSON_IsArray(document) ? document : NULL) {
        struct build build = {path_join("/", json_get_string(entry, "Config") ?: ""),
                              strings_of(json_get(entry, "RepoTags")),
                              .layers = json_get(entry, "Layers")};

        if (is_called(build.names, name) && reader->builds.count < INDEXES_MAX &&
            (build.config = document_read(reader, build.image)))
            ARRAY_PUSH(reader->builds, build);
    }
}

static const struct build *build_choose(struct reader *reader, const char *name, const char *arch)
{
    struct strings names = {0}, images = {0};

    arch = text_equal(arch, "x86_64") ? "amd64" : text_equal(arch, "aarch64") ? "arm64" : arch;
    ARRAY_FOR_EACH (build, reader->builds)
        if (strings_add(&images, build->image) && build->names.count)
            ARRAY_PUSH(names, build->names.items[0]);
    if (!images.count)
        return name ? reader_fail(reader, "it has no image called %s", name)
                    : reader_fail(reader, "it has no image");
    if (images.count > 1)
        return reader_fail(reader, "it has %zu images; add :NAME to its path, to choose among %s",
                           images.count,
                           names.count ? strings_join(names, ", ") : "those with a name");
    ARRAY_FOR_EACH (build, reader->builds)
        if (json_has_string(build->config, "architecture", arch) &&
            !json_has_string(build->config, "os", "windows"))
            return build;
    return reader->builds.items;
}

/* `docker save` before version 25 names a layer by no digest, and never packs it. */
static void add_layers(struct reader *reader, struct manifest *manifest, const struct build *build)
{
    const cJSON *plain_digests = json_get(json_get(build->config, "rootfs"), "diff_ids");

    if (cJSON_GetArraySize(build->layers) > LAYERS_MAX)
        reader_fail(reader, "it has %d layers, and the limit is %d",
                    cJSON_GetArraySize(build->layers), LAYERS_MAX);
    JSON_FOR_EACH (layer, reader->flaw ? NULL : build->layers) {
        const char *path =
            cJSON_IsString(layer) ? path_join("/", layer->valuestring) : path_of(reader, layer);
        struct blob blob;

        if (!blob_open(reader, &blob, path, json_get_integer(layer, "size", -1)))
            return;
        if (!blob.digest && text_ends_with(path, ".tar"))
            blob.digest = digest_in(cJSON_GetStringValue(
                cJSON_GetArrayItem(plain_digests, (int)manifest->layers.count)));
        ARRAY_PUSH(manifest->layers, blob);
    }
}

bool manifest_is_in(struct view *store)
{
    return view_is_file(store, "/oci-layout") ||
           (view_is_file(store, "/manifest.json") && !view_exists(store, "/usr") &&
            !view_exists(store, "/bin"));
}

const char *manifest_read(struct manifest *manifest, struct view *store, const char *name,
                          const char *arch)
{
    struct reader reader = {store};

    *manifest = (struct manifest){0};
    (view_is_file(store, "/oci-layout") ? read_layout : read_saved)(&reader, name);

    const struct build *build = reader.flaw ? NULL : build_choose(&reader, name, arch);
    if (!build)
        return reader.flaw;

    const cJSON *settings = json_get(build->config, "config");

    manifest->variables = strings_of(json_get(settings, "Env"));
    manifest->cwd = json_get_string(settings, "WorkingDir");
    add_layers(&reader, manifest, build);
    return reader.flaw;
}
