#include "diagnose/start.h"

#include "container/demand.h"

struct start *start_new(struct subject *image, unsigned flags)
{
    struct start *start = POOL_NEW(struct start);
    unsigned capabilities;

    *start = (struct start){image, image};
    if ((start->capabilities_flaw = demand_capabilities(image->variables, &capabilities)))
        capabilities = CAPABILITY_DEFAULT;
    start->offer = offer_new(image->host, capabilities, flags);
    offer_select(start->offer, NULL);
    start->level = start->offer->verdict.driver->level;
    if (!start->offer->plan->filled)
        return start;

    start->fitting = fitting_new(image, start->offer->plan, (struct own_mounts){0});
    start->level = start->fitting->level;
    start->subject = subject_new(*image);
    start->subject->view = fitting_view(start->fitting, image, start->offer->plan);
    if (start->fitting->needs_variables)
        subject_setenv(
            start->subject, "LD_LIBRARY_PATH",
            kit_path_first(KIT_DIR "/" KIT_LIBRARIES, subject_getenv(image, "LD_LIBRARY_PATH")));
    return start;
}

struct verdict start_verdict(const struct start *start, int level)
{
    struct driver_report *driver = POOL_NEW(struct driver_report);

    *driver = *start->offer->verdict.driver;
    driver->level = level;
    return (struct verdict){driver, start->offer->verdict.finding};
}
