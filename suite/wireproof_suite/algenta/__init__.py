"""Checks for Algenta's governed execution."""
