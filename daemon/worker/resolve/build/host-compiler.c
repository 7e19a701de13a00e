#include "resolve/build/host-compiler.h"

#include <string.h>

#include "common/version.h"
#include "subject/variables.h"
#include "view/input.h"
#include "view/paths.h"

static int number_at(const char *text)
{
    uint64_t number;

    return text_to_number(version_head(version_numbers(text), 1) ?: "", 999, &number) == 0
               ? (int)number
               : 0;
}

/* The 12 of "x86_64-linux-gnu-gcc-12". */
static int number_in_name(const char *path)
{
    const char *hyphen = strrchr(path_name(path), '-');

    return hyphen && version_is_numbers(hyphen + 1) ? number_at(hyphen + 1) : 0;
}

/* GCC keeps its real compilers in a directory for each version, and the newest has the bare name.
 */
static void gcc_describe(struct view *view, struct host_compiler *compiler, const char *real_path)
{
    struct strings found = view_glob(view, path_parent(path_parent(real_path)), "lib*/gcc/*/*/cc1");
    const char *own = NULL;

    ARRAY_FOR_EACH (path, found) {
        int major = number_at(path_name(path_parent(*path)));

        if (compiler->major ? major == compiler->major : !own || major > number_at(path_name(own)))
            own = path_parent(*path);
    }
    if (!own)
        return;
    compiler->major = number_at(path_name(own));
    compiler->lacks_cxx = true;
    ARRAY_FOR_EACH (path, found)
        if (number_at(path_name(path_parent(*path))) == compiler->major &&
            view_exists(view, pool_printf("%splus", *path)))
            compiler->lacks_cxx = false;
}

struct host_compiler host_compiler_named(const struct subject *subject, const char *name,
                                         const char *source)
{
    struct host_compiler compiler = {name, source};
    const char *path =
        strchr(name, '/') ? subject_path(subject, name) : subject_which(subject, name);

    if (!path || !view_is_file(subject->view, path))
        return compiler;

    const char *real_path = view_real_path(subject->view, path);
    const char *real_name = path_name(real_path);

    compiler.path = path;
    compiler.is_clang = strstr(real_name, "clang");
    if (compiler.is_clang) {
        compiler.major =
            number_in_name(real_path) ?: number_in_name(path_parent(path_parent(real_path)));
    } else if (strstr(real_name, "gcc") || strstr(real_name, "g++")) {
        compiler.major = number_in_name(real_path);
        gcc_describe(subject->view, &compiler, real_path);
    }
    return compiler;
}

struct host_compiler host_compiler_choose(const struct subject *subject, const char *words)
{
    struct strings names = strings_split(words, " ");
    const char *value = subject_getenv(subject, names.items[0]);

    /* The value may go on with options, or be a wrapper such as ccache. */
    if (value && *value)
        return host_compiler_named(subject, strings_split(value, " ").items[0], names.items[0]);
    for (size_t i = 1; i < names.count; i++)
        if (subject_which(subject, names.items[i]))
            return host_compiler_named(subject, names.items[i], NULL);
    return (struct host_compiler){names.items[1]};
}

struct strings nvcc_variable_options(const struct subject *subject)
{
    struct strings all =
        strings_concat(strings_split(subject_getenv(subject, "NVCC_PREPEND_FLAGS"), " ="),
                       strings_split(subject_getenv(subject, "NVCC_APPEND_FLAGS"), " ="));
    struct strings words = {0};

    ARRAY_FOR_EACH (word, all)
        if (**word)
            ARRAY_PUSH(words, *word);
    return words;
}

struct host_compiler host_compiler_of_nvcc(const struct subject *subject, const char *bin)
{
    struct strings options = nvcc_variable_options(subject);
    const char *name = subject_getenv(subject, "NVCC_CCBIN"), *source = "NVCC_CCBIN";

    for (size_t i = 0; i + 1 < options.count; i++) {
        if (text_equal(options.items[i], "-ccbin") ||
            text_equal(options.items[i], "--compiler-bindir")) {
            name = options.items[i + 1];
            source = "the option -ccbin";
        }
    }
    if (name && *name)
        return host_compiler_named(
            subject, view_is_directory(subject->view, name) ? path_join(name, "gcc") : name,
            source);

    /* nvcc puts its own directory first on PATH, and distributions link an older GCC there. */
    const char *beside = path_join(bin, "gcc");
    return host_compiler_named(subject, view_is_file(subject->view, beside) ? beside : "gcc", NULL);
}

int host_compiler_limit(struct view *view, const char *host_config,
                        const struct host_compiler *compiler)
{
    const char *test = compiler->is_clang ? "error -- unsupported clang version! clang version "
                                            "must be less than "
                                          : "#if __GNUC__ > ";
    const char *at = strstr(input_text(view, host_config) ?: "", test);
    int number = at ? number_at(at + strlen(test)) : 0;
    return number && compiler->is_clang ? number - 1 : number;
}
