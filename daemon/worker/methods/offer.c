#include "methods/offer.h"

const struct offer *call_offer(struct call *call)
{
    unsigned flags = json_get_bool(call->params, "no_probe") ? DRIVER_NO_PROBE : 0;
    const char *devices = json_get_string(call->params, "devices");
    unsigned capabilities;

    if (!call_accept(
            call, capabilities_parse(json_get_string(call->params, "capabilities"), &capabilities)))
        return NULL;

    struct offer *offer = offer_new(call->subject, capabilities, flags);

    return call_accept(call, offer_select(offer, devices)) ? offer : NULL;
}

cJSON *offer_to_json(const struct offer *offer)
{
    const struct driver_report *driver = offer->verdict.driver;
    const struct finding *fault = offer->ok ? NULL : offer->verdict.finding;
    cJSON *result = cJSON_CreateObject();

    cJSON_AddBoolToObject(result, "ok", offer->ok);
    json_add_string(result, "state", driver_state_name(driver->state));
    json_add_string(result, "driver_version",
                    offer->ok ? offer->plan->version ?: driver->kernel_version : NULL);
    json_add_string(result, "message", fault ? fault->message : NULL);
    fix_to_json(result, fault ? fault->fix : NO_FIX);
    findings_to_json(result, "warnings", offer->warnings);
    return result;
}
