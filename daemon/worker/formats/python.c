#include "formats/python.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "common/version.h"

struct pyvenv pyvenv_parse(const char *text)
{
    struct pyvenv venv = {.system_sites = true};

    ARRAY_FOR_EACH (line, strings_split(text, "\n")) {
        const char *equals = strchr(*line, '=');
        if (!equals)
            continue;

        const char *key = string_trim(pool_strndup(*line, (size_t)(equals - *line)));
        const char *value = string_trim(equals + 1);
        if (strcasecmp(key, "home") == 0)
            venv.home = value;
        else if (strcasecmp(key, "version") == 0 || strcasecmp(key, "version_info") == 0)
            venv.version = version_head(version_numbers(value), 2);
        else if (strcasecmp(key, "uv") == 0)
            venv.made_by_uv = true;
        else if (strcasecmp(key, "include-system-site-packages") == 0)
            venv.system_sites = strcasecmp(value, "true") == 0;
    }
    return venv;
}

/* uv layers one environment over another with such calls. Newer releases wrap a bytes literal. */
static void add_site_calls(struct strings *paths, const char *line)
{
    static const char call[] = "site.addsitedir(";

    while ((line = strstr(line, call))) {
        line += strlen(call);
        line = text_after(line, "__import__(\"os\").fsdecode(b") ?: line;
        if (*line != '"')
            continue;

        line++;
        size_t size = strcspn(line, "\"\\");
        if (text_after(line + size, "\")"))
            ARRAY_PUSH(*paths, pool_strndup(line, size));
    }
}

struct strings pth_parse(const char *text)
{
    struct strings paths = {0};

    for (size_t size; text && *(text += strspn(text, " \t\r\n")); text += size) {
        size = strcspn(text, "\r\n");
        if (*text == '#')
            continue;

        const char *path = string_trim(pool_strndup(text, size));
        if (text_after(path, "import site; site.addsitedir("))
            add_site_calls(&paths, path);
        else if (*path && !text_after(path, "import ") && !text_after(path, "import\t"))
            ARRAY_PUSH(paths, path);
    }
    return paths;
}

static const char *csv_unquote(const char *field)
{
    if (*field != '"')
        return field;

    char *plain = pool_alloc(strlen(field));
    char *end = plain;
    for (field++; *field && (*field != '"' || *++field == '"'); field++)
        *end++ = *field;
    return plain;
}

/* Only the path can hold a comma, so a line is split from its end. */
struct recorded_files wheel_record_parse(const char *text)
{
    struct recorded_files files = {0};
    char *rest = pool_strdup(text);

    for (char *line; (line = strsep(&rest, "\r\n"));) {
        struct recorded_file file = {.size = -1};
        uint64_t size;

        for (int field = 0; field < 2; field++) {
            char *comma = strrchr(line, ',');
            if (!comma)
                break;
            *comma = '\0';
            if (field == 0 && text_to_number(comma + 1, INT64_MAX, &size) == 0)
                file.size = (int64_t)size;
        }
        file.path = csv_unquote(line);
        if (*file.path)
            ARRAY_PUSH(files, file);
    }
    return files;
}

const char *distribution_name(const char *text, size_t size)
{
    char *name = pool_strndup(text, size);

    for (char *c = name; *c; c++)
        *c = (char)(*c == '_' || *c == '.' ? '-' : tolower((unsigned char)*c));
    return name;
}

bool dist_info_parse(const char *directory_name, const char **name, const char **version)
{
    static const char ending[] = ".dist-info";

    if (!text_ends_with(directory_name, ending))
        return false;

    char *stem = pool_strndup(directory_name, strlen(directory_name) - strlen(ending));
    char *hyphen = strrchr(stem, '-');
    if (!hyphen || hyphen == stem || !isdigit((unsigned char)hyphen[1]))
        return false;

    *name = distribution_name(stem, (size_t)(hyphen - stem));
    *version = hyphen + 1;
    return true;
}
