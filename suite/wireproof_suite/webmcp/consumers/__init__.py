"""Consumers: adapters that ask a model what to do about a task, and the one bridge that does it."""
