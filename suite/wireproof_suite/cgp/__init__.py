"""Checks for the Context Graph Protocol."""
