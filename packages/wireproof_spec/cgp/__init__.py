"""The Context Graph Protocol, contextgraph/1.0."""
