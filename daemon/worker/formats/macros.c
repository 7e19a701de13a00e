#include "formats/macros.h"

#include <ctype.h>
#include <string.h>

#include "common/pool.h"
#include "common/text.h"

#define INDIRECTIONS_MAX 4
#define BLANKS " \t"

static const char *skip_blanks(const char *text)
{
    return text ? text + strspn(text, BLANKS) : NULL;
}

/* Returns the body of the definition of @name on @line, or NULL. */
static const char *definition_body(const char *line, const char *name)
{
    const char *rest = skip_blanks(text_after(skip_blanks(line), "#"));

    rest = rest ? skip_blanks(text_after(rest, "define")) : NULL;
    rest = rest ? text_after(rest, name) : NULL;
    return rest && isblank((unsigned char)*rest) ? skip_blanks(rest) : NULL;
}

/* Returns the one word that @name is defined as, or NULL. */
static const char *macro_word(const char *text, const char *name)
{
    for (const char *line = text; line; line = strchr(line, '\n')) {
        const char *body = definition_body(line += strspn(line, "\n"), name);
        if (!body)
            continue;

        size_t size = strcspn(body, BLANKS "/\r\n");
        const char *rest = skip_blanks(body + size);
        bool alone = strchr("\r\n", *rest) || text_after(rest, "//") || text_after(rest, "/*");
        return alone && size ? pool_strndup(body, size) : NULL;
    }
    return NULL;
}

int64_t header_macro(const char *text, const char *name)
{
    uint64_t number;

    for (int i = 0; i < INDIRECTIONS_MAX && (name = macro_word(text, name)); i++)
        if (text_to_number(name, INT32_MAX, &number) == 0)
            return (int64_t)number;
    return -1;
}
