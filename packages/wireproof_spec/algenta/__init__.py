"""Algenta governed execution: requests, answers and tool profiles, as the vendor's public packages define them."""
