"""How an adapter's program is started. The frameworks conflict, so each has a process and an environment of its own."""

import sys
from dataclasses import dataclass
from pathlib import Path

DRIVERS = {
    "langchain": "pip install langchain-algenta",
    "pydantic-ai": "pip install pydantic-ai-algenta",
    "litellm": "pip install litellm-algenta 'litellm[proxy]'",
    "haystack": "pip install haystack-algenta",
    "llamaindex": "pip install llamaindex-algenta",
    "maf": "pip install maf-algenta agent-framework-core==1.19.0",
    "ai-sdk": "npm install ai @ai-sdk/mcp zod",
}

# Left to themselves, these packages report usage, look for updates, or fall back on the vendor's cloud.
OFFLINE = {
    "ALGENTA_DEPLOYMENT_MODE": "self_hosted",
    "DO_NOT_TRACK": "1",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "HAYSTACK_TELEMETRY_ENABLED": "False",
    "LANGCHAIN_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
    "LITELLM_LOCAL_BLOG_POSTS": "True",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
    "LITELLM_MODE": "PRODUCTION",  # otherwise it reads any .env file that it finds
    "OTEL_SDK_DISABLED": "true",
}

_FOLDER = Path(__file__).parent / "drivers"


@dataclass(frozen=True)
class Launch:
    name: str
    argv: tuple[str, ...]
    advice: str = ""  # for when it does not start


def bundled(name: str, environment: str) -> Launch:
    """`environment` is a virtual environment, or for the AI SDK a folder with `node_modules`. By default, ours."""
    if name not in DRIVERS:
        raise ValueError(f"unknown framework {name!r}; choose from {', '.join(DRIVERS)}")
    folder = Path(environment).expanduser().absolute()
    advice = f"; run `{DRIVERS[name]}` in an environment of its own, and pass --adapter {name}=DIR"
    if name == "ai-sdk":
        return Launch(name, ("node", str(_FOLDER / "ai_sdk.mjs"), str(folder)), advice)
    python = folder / "bin" / "python" if environment else Path(sys.executable)
    if not python.exists():
        raise ValueError(f"{environment} is not a virtual environment: it has no bin/python")
    return Launch(name, (str(python), "-B", str(_FOLDER), name), advice)


def custom(name: str, argv: list[str]) -> Launch:
    return Launch(name, tuple(argv))
