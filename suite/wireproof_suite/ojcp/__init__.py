"""Checks for the Open Job Context Protocol."""
