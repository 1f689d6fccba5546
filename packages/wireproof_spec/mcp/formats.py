"""The grammars of strings within messages."""

import re

_LABEL = r"[A-Za-z](?:[A-Za-z0-9-]*[A-Za-z0-9])?"
_VARIABLE = r"(?:[\w.]|%[0-9A-Fa-f]{2})++(?:\*|:[1-9]\d{0,3})?"

META_KEY = re.compile(rf"(?:{_LABEL}(?:\.{_LABEL})*/)?(?:[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?)?", re.ASCII)
TOOL_NAME = re.compile(r"[\w.-]{1,128}", re.ASCII)
HEADER_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
SESSION_ID = re.compile(r"[\x21-\x7e]+")
URI_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
NOT_IN_URI = re.compile(r"[^\w.~:/?#\[\]@!$&'()*+,;=%-]|%(?![0-9A-Fa-f]{2})", re.ASCII)
URI_TEMPLATE = re.compile(rf"(?:[^{{}}]++|\{{[+#./;?&]?{_VARIABLE}(?:,{_VARIABLE})*+\}})*+", re.ASCII)
BALANCED_BRACES = re.compile(r"(?:[^{}]++|\{[^{}]++\})*+")
# Line breaks and missing padding are let through, as decoders let them through.
NOT_IN_BASE64 = re.compile(r"[^A-Za-z0-9+/=\r\n]|=[A-Za-z0-9+/]")
