"""Checks for the Model Context Protocol."""
