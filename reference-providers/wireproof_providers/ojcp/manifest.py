"""The manifest, and its signature."""

from functools import cached_property

import rfc8785
from joserfc.jwk import ECKey
from joserfc.jws import JWSRegistry

from wireproof_providers.ojcp import uploads
from wireproof_providers.ojcp.basis import Basis, Json
from wireproof_providers.ojcp.crediting import WINDOW
from wireproof_spec.ojcp.encoding import timestamp, to_base64url
from wireproof_spec.ojcp.tools import TOOLS
from wireproof_spec.ojcp.vocabulary import SIGNATURE_ALGORITHMS

MCP_PATH = "/mcp"

_SIGNATURE_SECONDS = 24 * 3600


class Manifest(Basis):
    anonymous_rps = 120
    authenticated_rps = 240
    signature_required_for: tuple[str, ...] = ("restricted_feed", "full_profile")

    @cached_property
    def signing_key(self) -> ECKey:
        """New at each start. A real site keeps its key, and publishes old and new together when it rotates."""
        return ECKey.generate_key("P-256", {"alg": "ES256", "use": "sig"}, auto_kid=True)

    @cached_property
    def _offer(self) -> Json:
        public = [job for job in self.postings.values() if job.get("visibility", {}).get("tier", "public") == "public"]
        return {
            "provider": {"name": f"{public[0]['employer']['name']} Careers" if public else "Careers"},
            "apply_paths": sorted({path["type"] for job in public for path in job.get("apply_paths", ())}),
        }

    def manifest(self) -> Json:
        signatures = {
            "supported": True,
            "algorithms": list(SIGNATURE_ALGORITHMS),
            "required_for": list(self.signature_required_for),
        }
        return {
            "ojcp_version": self.ojcp_version,
            **self._offer,
            "tools": list(TOOLS),
            "mcp_endpoint": self.origin + MCP_PATH,
            "feed_endpoints": {"search": f"{self.origin}/jobs", "detail": f"{self.origin}/jobs/{{job_id}}"},
            "auth": {
                "required": False,
                "optional_scopes": ["candidate_context", "restricted_feed"],
                "agent_signatures": signatures,
            },
            "rate_limits": {"anonymous_rps": self.anonymous_rps, "authenticated_rps": self.authenticated_rps},
            "supported_verifiers": [{"verifier_id": id} for id in self.trust.get("verifiers", ())],
            "resume_upload": {
                "endpoint": f"{self.origin}/resumes",
                "max_size_mb": uploads.MOST_MEGABYTES,
                "max_uploads_per_session": uploads.MOST_UPLOADS,
                "accepted_mime_types": list(uploads.MAGIC_NUMBERS),
            },
            "attribution": {
                "supported": True,
                "methods": ["impression_match", "reference"],
                "window_days": WINDOW.days,
            },
        }

    def signed_manifest(self) -> Json:
        manifest, now = self.manifest(), self.clock()
        signature = {
            "alg": self.signing_key.alg,
            "kid": self.signing_key.kid,
            "iss": self.domain,
            "signed_at": timestamp(now),
            "expires_at": timestamp(now + _SIGNATURE_SECONDS),
            "value": to_base64url(self.sign(rfc8785.dumps(manifest))),
        }
        return manifest | {"signature": signature}

    def sign(self, canonical: bytes) -> bytes:
        return JWSRegistry.algorithms[str(self.signing_key.alg)].sign(canonical, self.signing_key)

    def key_set(self) -> Json:
        return {"keys": [self.signing_key.as_dict(private=False)]}
