#include "host/execute/graph.h"

#include "host/base/error.h"

kmi_node_title_t kmi_node_title(const kmi_outline_t *outline, uint32_t node) {
    kmi_node_title_t title;
    const char *name = outline->node_names[node].text;
    snprintf(title.text, sizeof title.text, name[0] ? "node %u \"%s\"" : "node %u%s", node, name);
    return title;
}

km_status_t kmi_blame_graph(const kmi_outline_t *outline, km_status_t status) {
    if (status != KM_OK) {
        kmi_set_error("%s \"%s\": %s", kmi_graph_kind(outline), outline->name.text, km_last_error());
    }
    return status;
}

km_status_t kmi_blame_node(const kmi_outline_t *outline, uint32_t node, km_status_t status) {
    return KMI_ERROR(status, "%s: %s", kmi_node_title(outline, node).text, km_last_error());
}

km_status_t kmi_check_register(uint32_t which) {
    if (which == 0 || which > KM_GRAPH_REGISTERS) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "register %u is unknown: registers are 1 to %d", which,
                         KM_GRAPH_REGISTERS);
    }
    return KM_OK;
}

void kmi_checked_release(kmi_checked_graph_t *checked) {
    if (checked && --checked->references == 0) {
        free(checked);
    }
}
