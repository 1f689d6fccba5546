"""Where the rules are written."""

from wireproof import Spec

DRAFT = Spec("https://webmachinelearning.github.io/webmcp/")
FORMS = Spec("https://github.com/webmachinelearning/webmcp/blob/main/declarative-api-explainer.md")
UPSTREAM = Spec("https://github.com/zioladev/provider-conformance")

MODEL_CONTEXT = DRAFT.section("ModelContext", "#modelcontext")
REGISTER_TOOL = DRAFT.section("registerTool", "#dom-modelcontext-registertool")
TOOL = DRAFT.section("ModelContextTool", "#dictdef-modelcontexttool")
ANNOTATIONS = DRAFT.section("ToolAnnotations", "#dictdef-toolannotations")
EXECUTE_TOOL = DRAFT.section("executeTool", "#dom-modelcontext-executetool")
DECLARATIVE = FORMS.section("Declarative API")
CONVENTIONS = UPSTREAM.section("provider-conformance", "/tree/main/docs")
