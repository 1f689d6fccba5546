"""Rules about the JSON Schemas that providers publish for their tools, whatever the protocol.

Such a schema is untrusted: nothing here fetches a `$ref`, and all work on one is bounded.
"""
