"""Broken modes and honest variants of the Open Job Context Protocol careers site."""

from wireproof import Modes
from wireproof_misbehave.ojcp import (
    applications,
    attribution,
    errors,
    identity,
    jobs,
    mandates,
    manifest,
    search,
    uploads,
    variants,
    verification,
    visibility,
)
from wireproof_providers.ojcp import CareersSite

MODES = Modes(
    CareersSite,
    topics=[
        manifest,
        search,
        jobs,
        errors,
        visibility,
        identity,
        applications,
        verification,
        mandates,
        attribution,
        uploads,
        variants,
    ],
)
