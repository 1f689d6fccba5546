"""Transports. Everything that a provider sends enters here, bounded and recorded."""
