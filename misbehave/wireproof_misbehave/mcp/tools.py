"""Faults in what tools/list says."""

from collections.abc import Sequence
from dataclasses import replace
from typing import override

from wireproof import misbehaviour
from wireproof_misbehave.edits import DROP
from wireproof_misbehave.mcp.overlays import EditsResult, EditsTool, Legacy, Modern
from wireproof_providers.mcp.harbour import HarbourServer
from wireproof_providers.mcp.server import Request, Tool


@misbehaviour("null-description", trips={"tools-list-shape": "/tools/2/description is null, expected a string"})
class NullDescription(EditsTool):
    """Lists a tool with a null description."""

    edits = {"description": None}


@misbehaviour("tools-as-map", trips={"tools-list-shape": '/tools is {"survey": {}}, expected an array'})
class ToolsAsMap(EditsResult, Legacy):
    """Lists its tools as an object."""

    method, edits = "tools/list", {"tools": {"survey": {}}}


@misbehaviour("empty-input-schema", trips={"tools-input-object": 'the tool "log_entry": /inputSchema/type is missing'})
class EmptyInputSchema(EditsTool):
    """Gives a tool an input schema with no type."""

    edits = {"inputSchema/type": DROP}


@misbehaviour(
    "bad-type-name", trips={"tools-input-valid": '/inputSchema/properties/text/type is "str", expected one of'}
)
class BadTypeName(EditsTool, Legacy):
    """Uses the type str in a schema."""

    edits = {"inputSchema/properties/text": {"type": "str"}}


@misbehaviour(
    "required-true", trips={"tools-input-valid": "/inputSchema/properties/text/required is true, expected an array"}
)
class RequiredTrue(EditsTool):
    """Marks a property as required inside its own schema."""

    edits = {"inputSchema/properties/text": {"type": "string", "required": True}}


@misbehaviour("properties-as-list", trips={"tools-input-valid": "/inputSchema/properties is [], expected an object"})
class PropertiesAsList(EditsTool, Legacy):
    """Gives properties as an array."""

    edits = {"inputSchema/properties": []}


@misbehaviour(
    "boolean-property", trips={"tools-input-valid": "/inputSchema/properties/note is true, expected an object"}
)
class BooleanProperty(EditsTool, Legacy):
    """Uses true as a property's schema, which legacy MCP forbids."""

    edits = {"inputSchema/properties/note": True}


@misbehaviour("dangling-ref", trips={"tools-refs-resolve": '/inputSchema/properties/text/$ref is "#/$defs/line"'})
class DanglingRef(EditsTool):
    """Refers to a definition that its schema lacks."""

    edits = {"inputSchema/properties/text": {"$ref": "#/$defs/line"}}


@misbehaviour("remote-ref", warns={"tools-refs-resolve": "clients do not fetch"})
class RemoteRef(EditsTool, Legacy):
    """Refers to a schema on the web."""

    edits = {"inputSchema/properties/text": {"$ref": "https://schemas.invalid/line.json"}}


@misbehaviour("array-output-schema", trips={"tools-output-valid": '/outputSchema/type is "array", expected "object"'})
class ArrayOutputSchema(EditsTool, Legacy):
    """Declares an array as a tool's output, which legacy MCP forbids."""

    tool, edits = "high_water", {"outputSchema": {"type": "array"}}


@misbehaviour("name-with-space", warns={"tools-name-format": 'a tool is named "log entry"'})
class NameWithSpace(HarbourServer):
    """Has a space in a tool's name."""

    @override
    def tools(self, request: Request) -> Sequence[Tool]:
        return [*self.own_tools, replace(self.own_tools[2], name="log entry")]


@misbehaviour("duplicate-tool", warns={"tools-name-unique": 'the tool "high_water" is listed twice'})
class DuplicateTool(HarbourServer):
    """Lists one tool twice."""

    @override
    def tools(self, request: Request) -> Sequence[Tool]:
        return [*self.own_tools, self.own_tools[0]]


@misbehaviour("string-hint", trips={"tools-annotations": '/annotations/readOnlyHint is "false", expected a boolean'})
class StringHint(EditsTool):
    """Gives a hint as a string."""

    edits = {"annotations/readOnlyHint": "false"}


@misbehaviour("file-icon", warns={"tools-icons": 'has the icon "file:///icons/log.png"'})
class FileIcon(EditsTool):
    """Points an icon at a local file."""

    edits = {"icons": [{"src": "file:///icons/log.png"}]}


@misbehaviour("header-on-number", trips={"modern-header-annotations": "only for a string, an integer or a boolean"})
class HeaderOnNumber(EditsTool, Modern):
    """Mirrors a number in a header."""

    edits = {"inputSchema/properties/depth": {"type": "number", "x-mcp-header": "Depth"}}


@misbehaviour("header-with-space", trips={"modern-header-annotations": 'is "Log Line", expected an HTTP token'})
class HeaderWithSpace(EditsTool, Modern):
    """Names a mirrored header with a space."""

    edits = {"inputSchema/properties/text": {"type": "string", "x-mcp-header": "Log Line"}}


@misbehaviour("dotted-name", warns={"port-name": "refused by the Anthropic API, the OpenAI API and Claude Desktop"})
class DottedName(HarbourServer):
    """Has a dot in a tool's name, which MCP allows."""

    @override
    def tools(self, request: Request) -> Sequence[Tool]:
        return [*self.own_tools, replace(self.own_tools[2], name="log.entry")]


@misbehaviour(
    "root-oneof",
    warns={"port-root-combinator": "has oneOf at the root of its input schema, which is refused by the Anthropic API"},
)
class RootOneof(EditsTool, Legacy):
    """Has oneOf at the root of an input schema."""

    edits = {"inputSchema/oneOf": [{"required": ["text"]}]}


@misbehaviour(
    "array-no-items",
    warns={"port-array-items": "an array without items at /properties/tags, which is refused by the OpenAI API"},
)
class ArrayNoItems(EditsTool, Legacy):
    """Has an array with no items."""

    edits = {"inputSchema/properties/tags": {"type": "array"}}
