"""The names by which Seawall is known in a cluster. Users' scripts and GitOps rules depend on them."""

GROUP = "seawall.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"
POLICY_PLURAL = "scalingpolicies"
BULKHEAD_PLURAL = "bulkheads"
CLUSTER_BULKHEAD_PLURAL = "clusterbulkheads"

FIELD_MANAGER = "seawall"
INSTALL_NAMESPACE = "seawall-system"
PAUSE_CONFIG_MAP = "seawall-pause"

MANAGED_BY_LABEL = "app.kubernetes.io/managed-by"
POLICY_LABEL = f"{GROUP}/policy"
PIN_ANNOTATION = f"{GROUP}/pin"
FLAGS_VERSION_ANNOTATION = f"{GROUP}/flags-version"
FLAGD_KEY = "flags.flagd.json"


def flags_config_map(policy: str) -> str:
    return f"{policy}-flags"
