#include "client/fleet/prometheus.h"

#include <curl/curl.h>
#include <string.h>
#include <time.h>

#include "build-config.h"
#include "common/clock.h"

#define REPLIES_MIB_MAX 64
#define WARNINGS_MAX 10

/* Without a start, a list of labels would search all that the server has ever stored. */
#define LIST_SECONDS 600

struct transfer {
    CURL *curl;
    struct curl_slist *headers;
    CURLcode code;
    struct buffer body;
    size_t *received; /* By all transfers together. */
    char error[CURL_ERROR_SIZE];
};

static size_t transfer_on_data(const char *data, UNUSED size_t one, size_t size, void *owner)
{
    struct transfer *transfer = owner;

    if ((*transfer->received += size) > (size_t)REPLIES_MIB_MAX << 20)
        return 0;
    buffer_append(&transfer->body, data, size);
    return size;
}

static const char *query_url(const struct endpoint *server, const char *label, const char *escaped)
{
    if (!label)
        return pool_printf("%s/api/v1/query?%squery=%s", server->url, server->query, escaped);
    return pool_printf("%s/api/v1/label/%s/values?%sstart=%lld&match%%5B%%5D=%s", server->url,
                       label, server->query, (long long)time(NULL) - LIST_SECONDS, escaped);
}

/* No redirection is followed, so secrets go only to the server that was named. */
static bool transfer_start(struct transfer *transfer, CURLM *multi, const struct exchange *exchange,
                           const struct prometheus_query *query)
{
    const struct endpoint *server = exchange->endpoint;
    CURL *curl = transfer->curl = curl_easy_init();
    char *escaped = curl ? curl_easy_escape(curl, query->expression, 0) : NULL;

    if (!escaped)
        return false;
    curl_easy_setopt(curl, CURLOPT_URL, query_url(server, query->label, escaped));
    curl_free(escaped);
    ARRAY_FOR_EACH (header, server->headers) {
        struct curl_slist *longer = curl_slist_append(transfer->headers, *header);

        if (!longer)
            return false;
        transfer->headers = longer;
    }
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "cudaq/" PROJECT_VERSION);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)MAXIMUM(clock_until(exchange->deadline), 1));
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->error);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, transfer_on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_PRIVATE, transfer);
    if (server->ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, server->ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    return curl_multi_add_handle(multi, curl) == CURLM_OK;
}

static bool transfers_finish(CURLM *multi)
{
    for (int running = 1; running;)
        if (curl_multi_perform(multi, &running) != CURLM_OK ||
            (running && curl_multi_wait(multi, NULL, 0, 1000, NULL) != CURLM_OK))
            return false;

    int left;
    for (const CURLMsg *message; (message = curl_multi_info_read(multi, &left));) {
        char *owner;

        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);
        ((struct transfer *)owner)->code = message->data.result;
    }
    return true;
}

/* @reply is checked JSON, or absent. */
static int transfer_refuse(const struct transfer *transfer, const struct endpoint *server,
                           struct span reply)
{
    const char *error = member_text(reply, "error");
    char *location = NULL;
    long status = 0;

    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(transfer->curl, CURLINFO_REDIRECT_URL, &location);
    if (status == 401 || status == 403)
        return cli_fail(EXIT_NO_ANSWER, "%s refuses %s (HTTP %ld)", server->shown,
                        server->has_token ? "the token" : "access; see --token-file and --header",
                        status);
    if (location)
        return cli_fail(EXIT_NO_ANSWER, "%s redirects (HTTP %ld); give its final address",
                        server->shown, status);
    if (error)
        return cli_fail(text_equal(member_text(reply, "errorType"), "bad_data") ? EXIT_USAGE
                                                                                : EXIT_NO_ANSWER,
                        "%s refuses a query: %.500s", server->shown, error);
    return cli_fail(EXIT_NO_ANSWER, "%s does not answer as Prometheus does (HTTP %ld)",
                    server->shown, status);
}

/*
 * A server in front of several stores still answers when some are down. VictoriaMetrics then sets
 * "isPartial"; Thanos, and Prometheus with remote reads, only warn, in words of their own. So each
 * warning counts, except the hints on style that Prometheus 2 sends among them.
 */
static void gaps_read(struct gaps *gaps, struct span is_partial, struct span warnings)
{
    gaps->partial |= span_equals(is_partial, "true");
    for (struct scan_cursor at = {0}; scan_next(warnings, &at);) {
        const char *text = span_text(at.value);

        if (text && text_after(text, "PromQL info:"))
            continue;
        gaps->partial = true;
        if (text && gaps->warnings.count < WARNINGS_MAX &&
            strings_add(&gaps->warnings, pool_printf("%.500s", text)))
            cli_warn("the server warns: %.500s", text);
    }
}

/* Returns the checked JSON of a reply that came whole, or else an absent value. */
static struct span transfer_reply(struct transfer *transfer)
{
    struct span reply = {.size = transfer->body.size};

    if (transfer->code != CURLE_OK)
        return (struct span){0};
    reply.data = pool_take(&transfer->body);
    return scan_check(&reply, JSON_DEPTH_MAX) < 0 ? (struct span){0} : reply;
}

/* Returns whether @reply has a result for @query. */
static bool query_read_reply(struct prometheus_query *query, struct span reply, struct gaps *gaps)
{
    struct span status, data, is_partial, warnings;

    MEMBERS_FIND(reply, {"status", &status}, {"data", &data}, {"isPartial", &is_partial},
                 {"warnings", &warnings});
    query->result = query->label ? data : scan_member(data, "result");
    if (!scan_string_is(status, "success") || span_type(query->result) != '[')
        return false;
    gaps_read(gaps, is_partial, warnings);
    return true;
}

static int transfer_read(struct transfer *transfer, const struct exchange *exchange,
                         struct prometheus_query *query)
{
    const struct endpoint *server = exchange->endpoint;
    struct span reply = transfer_reply(transfer);

    if (query_read_reply(query, reply, exchange->gaps))
        return EXIT_YES;
    if (query->label)
        return EXIT_NO_ANSWER;
    if (*transfer->received > (size_t)REPLIES_MIB_MAX << 20)
        return cli_fail(EXIT_NO_ANSWER,
                        "the replies of %s are over the limit of %d MiB; use --match",
                        server->shown, REPLIES_MIB_MAX);
    if (transfer->code != CURLE_OK)
        return cli_fail(EXIT_NO_ANSWER, "cannot ask %s: %s", server->shown,
                        *transfer->error ? transfer->error : curl_easy_strerror(transfer->code));
    return transfer_refuse(transfer, server, reply);
}

int prometheus_ask(const struct exchange *exchange, struct prometheus_query *queries, size_t count)
{
    struct transfer *transfers = pool_alloc(count * sizeof(*transfers));
    size_t received = 0;
    int status = EXIT_YES;

    if (!count)
        return status;

    CURLM *multi = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? curl_multi_init() : NULL;
    bool started = multi;
    for (size_t i = 0; started && i < count; i++) {
        transfers[i].received = &received;
        started = transfer_start(&transfers[i], multi, exchange, &queries[i]);
    }
    if (!started || !transfers_finish(multi))
        status =
            cli_fail(EXIT_NO_ANSWER, "cannot ask %s: libcurl failed", exchange->endpoint->shown);

    for (size_t i = 0; i < count; i++) {
        if (status == EXIT_YES)
            status = transfer_read(&transfers[i], exchange, &queries[i]);
        curl_multi_remove_handle(multi, transfers[i].curl);
        curl_easy_cleanup(transfers[i].curl);
        curl_slist_free_all(transfers[i].headers);
        buffer_deinit(&transfers[i].body);
    }
    curl_multi_cleanup(multi);
    curl_global_cleanup();
    return status;
}
