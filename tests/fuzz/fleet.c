/* What hosts printed for "cudaq fleet": one answer, or a transcript of many. */
#include "client/fleet/answer.h"
#include "client/fleet/transcript.h"
#include "client/fleet/workload.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(const char *text, size_t size)
{
    struct host alone = {0};
    struct hosts hosts = {0};
    struct workload workload = {0};

    pool_serve_json();
    REQUIRE(host_read_text(&alone, (struct span){text, size}) || alone.state);
    REQUIRE(!workload_require(&workload, "cuda>=12.4,arch>=8 brand=tesla,driver<536"));

    const struct assessment *found = assessor_assess(&(struct assessor){&workload}, &alone);
    REQUIRE((found->ability == ABILITY_CAN_RUN) == !found->reasons.count);
    if (transcript_read(&hosts, "input", memcpy(pool_alloc(size + 1), text, size), size) < 0)
        return;
    ARRAY_FOR_EACH (host, hosts.all)
        REQUIRE(*(*host)->name && ((*host)->silence || (*host)->state));
}
