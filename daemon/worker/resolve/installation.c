#include "resolve/installation.h"

#include <ctype.h>
#include <string.h>

#include "common/version.h"
#include "formats/macros.h"
#include "view/input.h"

#define MAJOR_OLDEST 7

#define WRAPPER_SIZE_MAX 8192
#define WRAPPERS_MAX 4
#define RELEASE_FILE_MAX (256 * 1024)

const cJSON *prefix_release_file(struct resolver *resolver, const char *prefix)
{
    const char *path = path_join(prefix, "version.json");
    const cJSON *value = map_get(&resolver->release_files, path);
    const char *text = value ? NULL : input_text_within(resolver->view, path, RELEASE_FILE_MAX);

    if (text) {
        value = json_parse(span_of(text), NULL) ?: cJSON_CreateNull();
        map_put(&resolver->release_files, path, value);
    }
    return cJSON_IsObject(value) ? value : NULL;
}
#define HEADER_HEAD_SIZE (48 * 1024)

/* What the text of a wrapper script or of a header tells about an installation. */

/* The other program of its own name that the script at @path spells out, or NULL. */
static const char *wrapper_target(struct view *view, const char *path, const char *name)
{
    struct view_file file;
    char *text;

    if (view_stat(view, path, &file) < 0 || file.stat.st_size > WRAPPER_SIZE_MAX ||
        view_read(view, path, WRAPPER_SIZE_MAX, &text, NULL) < 0 || !text_after(text, "#!"))
        return NULL;

    ARRAY_FOR_EACH (line, strings_split(text, "\n")) {
        const char *code = string_trim(*line);
        struct strings words = strings_split(*code == '#' ? "" : code, " \t\"'=;");
        ARRAY_FOR_EACH (word, words)
            if (text_equal(path_name(*word), name) && view_is_file(view, *word) &&
                !view_same_file(view, *word, path))
                return *word;
    }
    return NULL;
}

const char *program_target(struct view *view, const char *path)
{
    const char *next;

    for (int i = 0; i < WRAPPERS_MAX && (next = wrapper_target(view, path, path_name(path))); i++)
        path = next;
    return view_real_path(view, path);
}

/* The whole lines at the start of a header, where its version is; NULL if it cannot be read. */
static const char *header_head(struct view *view, const char *path)
{
    CLEANUP(fd_closep) int fd = view_open(view, path);

    if (fd < 0)
        return NULL;

    char *text = pool_alloc(HEADER_HEAD_SIZE + 1);
    char *last = read(fd, text, HEADER_HEAD_SIZE) == HEADER_HEAD_SIZE ? strrchr(text, '\n') : NULL;
    if (last)
        *last = '\0';
    return text;
}

/* Appends the parts that @macro, such as "CUDA_VERSION/1000/10", gives. */
static bool macro_add_parts(struct strings *parts, const char *text, const char *macro)
{
    struct strings fields = strings_split(macro, "/");
    int64_t value = header_macro(text, fields.items[0]);

    if (value < 0)
        return false;
    if (fields.count == 1)
        ARRAY_PUSH(*parts, pool_printf("%d", (int)value));
    for (size_t i = 1; i < fields.count; i++) {
        long divisor = strtol(fields.items[i], NULL, 10);
        ARRAY_PUSH(*parts, pool_printf("%d", (int)(value / divisor)));
        value %= divisor;
    }
    return true;
}

const char *header_version(struct view *view, const char *directory, const char *macros)
{
    struct strings parts = {0};
    struct word word;
    const char *text =
        word_next(&macros, &word) ? header_head(view, path_join(directory, word.text)) : NULL;

    while (text && word_next(&macros, &word) && macro_add_parts(&parts, text, word.text))
        continue;
    return parts.count > 1 ? strings_join(parts, ".") : NULL;
}

const char *installation_type_name(enum installation_type type)
{
    static const char *const names[] = {
        [INSTALLATION_WHEELS] = "wheels",   [INSTALLATION_CONDA] = "conda",
        [INSTALLATION_TOOLKIT] = "toolkit", [INSTALLATION_ROCM] = "rocm",
        [INSTALLATION_SYSTEM] = "system",   [INSTALLATION_DIRECTORY] = "directory",
    };

    return names[type];
}

/* For a library, any other that tells its major will do. */
static bool prefix_has(struct resolver *resolver, const char *prefix, const char *name,
                       enum kind kind)
{
    const struct component *component = catalog_find(name, kind);

    ARRAY_FOR_EACH (directory, prefix_directories(resolver, prefix, component))
        if (kind == KIND_LIBRARY
                ? directory_majors(resolver, *directory) != MAJORS_ANY
                : view_exists(resolver->view, path_join(*directory, component->file)))
            return true;
    return false;
}

bool prefix_has_toolkit(struct resolver *resolver, const char *prefix, enum family family)
{
    if (family == FAMILY_ROCM)
        return prefix_has(resolver, prefix, "hipcc", KIND_PROGRAM) ||
               prefix_has(resolver, prefix, "hipcub", KIND_HEADER) ||
               view_exists(resolver->view, path_join(prefix, ".info/version"));

    /* A link or wrapper in a shared bin does not make its prefix a toolkit. */
    const char *nvcc = program_target(resolver->view, path_join(prefix, "bin/nvcc"));
    const char *home = nvcc ? prefix_of_directory(path_parent(nvcc)) : NULL;
    if (home && !prefix_is_system(prefix))
        return true;
    if (home)
        return view_same_file(resolver->view, home, prefix);
    return prefix_has(resolver, prefix, "cudart", KIND_HEADER) ||
           prefix_has(resolver, prefix, "cuda", KIND_HEADER) ||
           prefix_has(resolver, prefix, "device", KIND_BITCODE) ||
           prefix_has(resolver, prefix, "cudart", KIND_LIBRARY) ||
           json_get(prefix_release_file(resolver, prefix), "cuda");
}

static enum installation_type prefix_type(struct resolver *resolver, const char *prefix)
{
    if (view_is_directory(resolver->view, path_join(prefix, "conda-meta")))
        return INSTALLATION_CONDA;
    if (prefix_is_system(prefix))
        return INSTALLATION_SYSTEM;
    if (prefix_has_toolkit(resolver, prefix, FAMILY_TOOLKIT))
        return INSTALLATION_TOOLKIT;
    return prefix_has_toolkit(resolver, prefix, FAMILY_ROCM) ? INSTALLATION_ROCM
                                                             : INSTALLATION_DIRECTORY;
}

static const struct installation *installation_get(struct resolver *resolver, const char *path,
                                                   bool is_site)
{
    const char *real_path = view_real_path(resolver->view, path);

    path = !real_path ? path : !is_site && text_equal(real_path, "/") ? "/usr" : real_path;

    const char *key = is_site ? pool_printf("site %s", path) : path;
    struct installation *installation = map_get(&resolver->installations, key);
    if (!installation) {
        installation = POOL_NEW(struct installation);
        installation->type = is_site ? INSTALLATION_WHEELS : prefix_type(resolver, path);
        installation->path = path;

        map_put(&resolver->installations, key, installation);
    }
    return installation;
}

const struct installation *installation_at(struct resolver *resolver, const char *prefix)
{
    return installation_get(resolver, prefix, false);
}

const struct installation *installation_of_site(struct resolver *resolver, const char *site)
{
    return installation_get(resolver, site, true);
}

/* What a file of the installation's own says its release is. */
static const char *stated_version(struct resolver *resolver,
                                  const struct installation *installation)
{
    const char *prefix = installation->path;
    const char *version = NULL;

    if (installation->type == INSTALLATION_CONDA) {
        version = conda_package_version(resolver->view, prefix, "cudatoolkit");
        return version ? version : conda_package_version(resolver->view, prefix, "cuda-version");
    }
    if (installation->type == INSTALLATION_ROCM)
        return version_numbers(input_text(resolver->view, path_join(prefix, ".info/version")));
    if (installation->type != INSTALLATION_TOOLKIT)
        return NULL;

    const cJSON *release = prefix_release_file(resolver, prefix);
    if (release)
        return version_numbers(json_get_string(json_get(release, "cuda"), "version"));
    version = input_text(resolver->view, path_join(prefix, "version.txt"));
    return version ? version_numbers(text_after(version, "CUDA Version ")) : NULL;
}

/* The major and minor of the runtime's headers in @prefix. */
static const char *headers_version(struct resolver *resolver, const char *prefix)
{
    static const char *const names[] = {"cuda", "cudart"};

    for (size_t i = 0; i < LENGTH(names); i++) {
        const struct component *header = catalog_find(names[i], KIND_HEADER);
        ARRAY_FOR_EACH (directory, prefix_directories(resolver, prefix, header)) {
            const char *version = header_version(resolver->view, *directory, header->macros);
            if (version)
                return version;
        }
    }
    return NULL;
}

/* The major and minor of the runtime, if the installation has only one. */
static const char *runtime_version(struct resolver *resolver,
                                   const struct installation *installation)
{
    const struct component *cudart = catalog_find("cudart", KIND_LIBRARY);

    if (installation->type == INSTALLATION_WHEELS) {
        struct distributions wheels =
            python_distributions(resolver->pythons, installation->path, cudart->package->pip);
        return wheels.count == 1 ? version_head(version_numbers(wheels.items[0]->version), 2)
                                 : NULL;
    }
    return installation->type == INSTALLATION_ROCM ? NULL
                                                   : headers_version(resolver, installation->path);
}

const char *installation_version(struct resolver *resolver, const struct installation *installation)
{
    const char *stated = stated_version(resolver, installation);
    const char *runtime = runtime_version(resolver, installation);

    if (stated && runtime)
        return versions_agree(stated, runtime) ? stated : NULL;
    return stated ? stated : runtime;
}

/*
 * A link's own name counts only where the real one, such as libcudart.so.11.8.89, is no soname's.
 */
static majors_t path_majors(struct resolver *resolver, const struct component *library,
                            const char *path)
{
    const char *paths[] = {view_real_path(resolver->view, path), path};

    for (size_t i = 0; paths[0] && i < LENGTH(paths); i++) {
        const char *soname = library_soname_of(library, path_name(paths[i]));
        if (majors_single(library_soname_majors(library, soname)))
            return library_soname_majors(library, soname);
    }
    return 0;
}

majors_t directory_majors(struct resolver *resolver, const char *directory)
{
    static const char *const telling[] = {"cudart",    "cublas", "nvrtc",
                                          "nvJitLink", "cufft",  "nppc"};
    majors_t shown = 0;

    for (size_t i = 0; i < LENGTH(telling); i++) {
        const struct component *library = catalog_find(telling[i], KIND_LIBRARY);
        ARRAY_FOR_EACH (path, library_paths_in(resolver, directory, library))
            shown |= path_majors(resolver, library, *path);
    }
    return shown ? shown : MAJORS_ANY;
}

static majors_t plausible_majors(const char *text)
{
    majors_t majors = isdigit((unsigned char)*text) ? majors_of_version(text) : MAJORS_ANY;

    return majors_single(majors) >= MAJOR_OLDEST ? majors : MAJORS_ANY;
}

/* Such as cuda-12.4, cudnn-9.1.0_cuda12-archive, CUDA/12.4.0 and math_libs/12.4. */
static majors_t named_majors(const char *prefix)
{
    static const char *const parents[] = {"[cC][uU][dD][aA]/*", "math_libs/*", "comm_libs/*"};
    const char *word = strcasestr(path_name(prefix), "cuda");

    if (word && word[4])
        return plausible_majors(word + 4 + (word[4] == '-'));
    if (path_strip(prefix, "comm_libs/*/*"))
        prefix = path_parent(prefix);
    for (size_t i = 0; i < LENGTH(parents); i++)
        if (path_strip(prefix, parents[i]))
            return plausible_majors(path_name(prefix));
    return MAJORS_ANY;
}

static majors_t prefix_majors(struct resolver *resolver, const struct installation *installation)
{
    const char *prefix = installation->path;
    majors_t majors = majors_of_version(stated_version(resolver, installation));
    struct strings directories =
        prefix_directories(resolver, prefix, catalog_find("cudart", KIND_LIBRARY));

    ARRAY_FOR_EACH (directory, directories)
        if (!majors_single(majors))
            majors = majors_narrow(majors, directory_majors(resolver, *directory));
    if (!majors_single(majors))
        majors = majors_narrow(majors, majors_of_version(headers_version(resolver, prefix)));
    if (!majors_single(majors) && installation->type != INSTALLATION_CONDA)
        majors = majors_narrow(majors, named_majors(prefix));
    return majors;
}

majors_t installation_majors(struct resolver *resolver, const struct installation *installation)
{
    if (installation->type == INSTALLATION_WHEELS || installation->type == INSTALLATION_ROCM)
        return MAJORS_ANY;
    if (!installation->majors)
        ((struct installation *)installation)->majors = prefix_majors(resolver, installation);
    return installation->majors;
}
