/* The <prop> elements that describe the inside of hosts. Those of an element hang on its `psvi`, which libxml2 leaves
 * to the application, and hold for all hosts inside it. */
#include "platform/reader.h"

bool properties_is_ours(const xmlNode *element)
{
    return element_is(element, "prop") && g_str_has_prefix(element_text(element, "id"), HARDWARE_PREFIX);
}

bool properties_read(reader_t *reader, const xmlNode *element)
{
    xmlNode *owner = element->parent;
    const char *id = element_text(element, "id");
    if (subnet_zone_has_property(id))
        return subnet_zone_read_property(reader, element);
    if (!element_is(owner, "host") && !element_is(owner, "cluster") && !element_is(owner, "zone"))
        return reader_refuse(reader, element, "the property '%.64s' belongs in a <host>, a <cluster> or a <zone>", id);
    hardware_property_t property = hardware_find(id + strlen(HARDWARE_PREFIX));
    if (property == HARDWARE_COUNT) {
        g_autofree char *names = hardware_list_names();
        return reader_refuse(reader, element, "unknown property '%.64s': after '" HARDWARE_PREFIX "' comes one of %s",
                             id, names);
    }
    if (!owner->psvi)
        owner->psvi = reader_keep(reader, g_new0(hardware_t, 1));
    hardware_t *hardware = owner->psvi;
    if (hardware->is_given[property])
        return reader_refuse(reader, element, "the property '%s' is given twice in this <%s>", id, owner->name);
    g_autofree char *text = g_strstrip(g_strdup(element_text(element, "value")));
    g_autoptr(GError) fault = NULL;
    return hardware_set(hardware, property, text, &fault) ||
           reader_refuse(reader, element, "the property '%s': %s", id, fault->message);
}

const hardware_t *properties_of(const xmlNode *element)
{
    hardware_t *innermost = NULL;
    for (; element->type == XML_ELEMENT_NODE; element = element->parent) {
        if (!innermost)
            innermost = element->psvi;
        else if (element->psvi)
            hardware_inherit(innermost, element->psvi);
    }
    return innermost;
}
