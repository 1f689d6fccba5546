"""Which tools a framework may offer a model. Clients enforce this; the engine does not."""

_OBSERVE = frozenset({"get_contract", "query_data", "simulate", "recommend"})
_GOVERN = _OBSERVE | {"plan_decision", "log_decision"}

# The fourth profile, `full`, is every tool that the engine has.
PROFILES = {"observe": _OBSERVE, "govern": _GOVERN, "execute": _GOVERN | {"execute_decision"}}

# Arguments of `execute_decision` that lift a gate, and so must never come from a model.
OPERATOR_ONLY = ("force", "override_safety")
