"""Broken modes and honest variants of the Context Graph Protocol provider."""

from wireproof import Modes
from wireproof_misbehave.cgp import attestation, budget, filters, frames, handshake, variants, verify, wire
from wireproof_providers.cgp import DocumentProvider

MODES = Modes(DocumentProvider, topics=[handshake, frames, budget, filters, verify, attestation, wire, variants])
