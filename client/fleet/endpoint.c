#include "client/fleet/endpoint.h"

#include <string.h>
#include <strings.h>

#include "client/cli/saved.h"

#define SECRET_FILE_SIZE_MAX ((size_t)64 << 10)

/* RFC 9110 allows these in a header's name. */
#define HEADER_NAME_CHARACTERS ALPHANUMERIC "!#$%&'*+-.^_`|~"

#define AUTHORIZATION "Authorization:"

static bool is_printable(const char *text)
{
    return !text[text_printable_span(text)];
}

static const char *endpoint_set_query(struct endpoint *endpoint, const char *query)
{
    struct buffer kept = {0};
    bool has_ours = false;

    ARRAY_FOR_EACH (parameter, strings_split(query, "&")) {
        has_ours |= text_equal(*parameter, "query") || text_after(*parameter, "query=");
        if (**parameter)
            buffer_printf(&kept, "%s&", *parameter);
    }
    endpoint->query = pool_take(&kept);
    return has_ours ? "takes no parameter \"query\", since fleet makes its own" : NULL;
}

const char *endpoint_set_url(struct endpoint *endpoint, const char *url)
{
    size_t start = !strncasecmp(url, "http://", 7) ? 7 : !strncasecmp(url, "https://", 8) ? 8 : 0;
    size_t size = strcspn(url, "?");
    const char *query = url + size + (url[size] == '?');

    if (!start || strchr("/?", url[start]))
        return "needs the server's http:// or https:// address";
    if (strpbrk(url, "# ") || !is_printable(url))
        return "needs each space, # and control character in the address written as %XX";
    /* A password with a bare "?" would be taken for the address, and be shown in messages. */
    if (query[strcspn(query, "@=")] == '@')
        return "needs a ? in the password written as %3F";
    while (url[size - 1] == '/')
        size--;
    endpoint->url = pool_strndup(url, size);

    const char *rest = endpoint->url + start;
    const char *at_sign = memrchr(rest, '@', strcspn(rest, "/"));
    endpoint->shown = pool_printf("%.*s%s", (int)start, url, at_sign ? at_sign + 1 : rest);
    return endpoint_set_query(endpoint, query);
}

const char *endpoint_add_header(struct endpoint *endpoint, const char *line)
{
    const char *name = pool_strndup(line, strspn(line, HEADER_NAME_CHARACTERS));
    const char *rest = text_after(line + strlen(name), ":");
    const char *value = rest ? string_trim(rest) : "";

    if (!*name || !*value)
        return "is not of the form \"Name: value\"";
    if (!is_printable(value))
        return "holds a line break or another control character";

    const char *header = pool_printf("%s: %s", name, value);
    if (endpoint->has_token && !strncasecmp(header, AUTHORIZATION, strlen(AUTHORIZATION)))
        return "sets Authorization, which --token-file does too";
    ARRAY_PUSH(endpoint->headers, header);
    return NULL;
}

static int secret_read(const char *path, const char **secret)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    int r = saved_read(&text, path, SECRET_FILE_SIZE_MAX);

    if (r < 0)
        return cli_fail(EXIT_USAGE, "cannot read %s: %s", path,
                        saved_error_text(r, SECRET_FILE_SIZE_MAX));
    if (text.size && memchr(text.data, '\0', text.size))
        return cli_fail(EXIT_USAGE, "cannot read %s: it holds a NUL, so it is not text", path);
    *secret = string_trim(pool_take(&text));
    return EXIT_YES;
}

static int endpoint_read_token(struct endpoint *endpoint, const char *path)
{
    const char *token = "";
    int status = secret_read(path, &token);

    if (status != EXIT_YES)
        return status;
    if (!*token || endpoint_add_header(endpoint, pool_printf(AUTHORIZATION " Bearer %s", token)))
        return cli_fail(EXIT_USAGE, "%s must hold one token, on one line", path);
    endpoint->has_token = true;
    return EXIT_YES;
}

static int endpoint_read_headers(struct endpoint *endpoint, const char *path)
{
    const char *text = "";
    int status = secret_read(path, &text);
    struct strings lines = strings_split(text, "\n");

    if (status == EXIT_YES && !*text)
        return cli_fail(EXIT_USAGE, "%s holds no header", path);
    ARRAY_FOR_EACH (line, lines) {
        const char *header = string_trim(*line);
        const char *fault = *header ? endpoint_add_header(endpoint, header) : NULL;

        if (fault)
            return cli_fail(EXIT_USAGE, "a line of %s %s", path, fault);
    }
    return status;
}

static int endpoint_take_header(struct endpoint *endpoint, const char *given)
{
    if (*given == '@')
        return endpoint_read_headers(endpoint, given + 1);

    const char *fault = endpoint_add_header(endpoint, given);
    return fault ? cli_fail(EXIT_USAGE, "a --header %s", fault) : EXIT_YES;
}

int endpoint_init(struct endpoint *endpoint, const cJSON *local)
{
    const char *token_file = json_get_string(local, "token-file");

    *endpoint = (struct endpoint){.ca_file = json_get_string(local, "ca-file")};

    const char *fault = endpoint_set_url(endpoint, json_get_string(local, "prometheus"));
    if (fault)
        return cli_fail(EXIT_USAGE, "--prometheus %s", fault);
    if (endpoint->ca_file && access(endpoint->ca_file, R_OK) < 0)
        return cli_fail(EXIT_USAGE, "cannot read %s: %m", endpoint->ca_file);

    int status = token_file ? endpoint_read_token(endpoint, token_file) : EXIT_YES;
    JSON_FOR_EACH (header, json_get(local, "header"))
        status = status ?: endpoint_take_header(endpoint, header->valuestring);
    return status;
}
