"""Proving the checks: every one is seen to pass an honest provider and to fail a broken one."""
