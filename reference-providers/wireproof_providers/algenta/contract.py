"""The contract document. The SDK requires every member and allows no other, so what this engine lacks is empty."""

from wireproof_providers.algenta.service import NAME
from wireproof_providers.algenta.store import Json
from wireproof_spec.mcp.names import LEGACY


def _empty(*names: str, suffix: str = "") -> Json:
    return {name + suffix: "" for name in names}


_QUERIES = ("contract", "discovery", "summary", "query_batch", "query_sql_report")
_METHODS = _empty(*_QUERIES, "query_with_metadata", suffix="_method")
_CLIENT = _METHODS | _empty("preferred_client_class", "compatibility_client_class")
_RUNTIME = _METHODS | _empty("runtime_class", "libraries_entrypoint")

_DATA_QUERIES: Json = {
    "api": _empty(*_QUERIES, "resolve", "verify", suffix="_endpoint")
    | {"contract_endpoint": "/v1/meta/contract", "query_endpoint": "/v1/query"},
    "mcp": _empty(*_QUERIES, "runtime_library_list", "runtime_library_execute", suffix="_tool")
    | {"contract_tool": "get_contract", "query_tool": "query_data"},
    "cli": _empty(*_QUERIES, "runtime_modules", "runtime_functions", "runtime_execute", suffix="_command"),
    "direct_sdk": {
        "python": _CLIENT | _empty("import_root", "preferred_async_client_class", "compatibility_async_client_class"),
        "typescript": _CLIENT | _empty("import_package"),
    },
    "runtime_sdk": {"python": _RUNTIME | _empty("import_root"), "typescript": _RUNTIME | _empty("import_package")},
    "governed_filter_contract": {
        **_empty("kind", "time_filter_field", "conditions_field"),
        "operators": {},
        "type_behavior": {},
        "validation": {"requires_selector": False},
        "applies_before_aggregation": False,
        "supports_non_sql_backends": False,
    },
    "recommended_flows": {},
}

CONTRACT: Json = {
    "contract_version": "v1.6",
    "brand": NAME,
    "api_base_url": "/",  # relative, for an engine behind a proxy does not know its own address
    "mcp_endpoint": "/mcp",
    "mcp_transport": "streamable_http",
    "mcp_protocol_version": LEGACY[0],
    "mcp_tools_endpoint": "",
    "auth_scheme": "bearer_api_key",
    "api_key_prefixes": {"live": "de_live_", "test": "de_test_"},
    "compatibility": {"legacy_headers": ["X-API-Key"], "deprecation_window_days": 0},
    "privacy_registry": {},
    "defaults": {"read_only_default": False, "write_confirmation_required": False, "plan_limits": {}},
    "primary_data_query_contract": _DATA_QUERIES,
}
