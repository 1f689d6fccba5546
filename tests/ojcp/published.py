"""The published schemas, brought from their early 0.1 copies up to 0.3."""

import json

from tests.support import upstream_data

TEXT, FLAG, WHOLE = {"type": "string"}, {"type": "boolean"}, {"type": "integer"}
URI, MOMENT = TEXT | {"format": "uri"}, TEXT | {"format": "date-time"}


def _words(names):
    return TEXT | {"enum": names.split()}


def _list(items, **keywords):
    return {"type": "array", "items": items, **keywords}


def _object(required="", **members):
    return {"type": "object", "required": required.split(), "properties": members}


def _one_or_many(members):
    members["jobLocation"] = {"oneOf": [members["jobLocation"], _list(members["jobLocation"], minItems=1)]}


def published_schemas():
    """By type."""
    folder = upstream_data("ojcp", "schemas-v0.1")
    schemas = {path.stem: json.loads(path.read_bytes()) for path in sorted(folder.rglob("*.json"))}
    of = {name: schema["properties"] for name, schema in schemas.items()}
    path_type = _words("ats_direct provider_hosted platform_native email external_redirect custom")
    for members in of.values():
        if "ojcp_version" in members:
            members["ojcp_version"] = _words("0.1 0.2 0.3")

    of["manifest"]["auth"]["properties"]["agent_signatures"] = _object(
        supported=FLAG,
        algorithms=_list(_words("ed25519 ecdsa-p256-sha256 ecdsa-p384-sha384 rsa-pss-sha512")),
        required_for=_list(
            _words("begin_application submit_application application_prefill full_profile restricted_feed")
        ),
    )
    of["manifest"].update(
        apply_paths=_list(path_type),
        resume_upload=_object(
            "endpoint", endpoint=URI, max_size_mb=WHOLE, max_uploads_per_session=WHOLE, accepted_mime_types=_list(TEXT)
        ),
        signature=_object(
            "alg kid signed_at expires_at value",
            alg=_words("ES256 ES384 RS256 RS384"),
            kid=TEXT,
            signed_at=MOMENT,
            expires_at=MOMENT,
            value=TEXT,
            iss=TEXT,
        ),
        attribution=_object(
            "supported",
            supported=FLAG,
            methods=_list(_words("impression_match reference"), uniqueItems=True),
            window_days=WHOLE | {"minimum": 1},
        ),
    )

    schemas["job-posting"]["$defs"]["ApplyPath"]["properties"]["type"] = path_type
    _one_or_many(of["job-posting"])
    of["job-posting"]["employer"]["properties"]["official_domains"] = _list(TEXT)
    of["job-posting"].update(
        url=URI,
        official_job_url=URI,
        eligibility=_object(
            visa_sponsorship=_words("offered not_offered unspecified"),
            relocation=_words("offered not_offered required unspecified"),
            security_clearance=_words("required not_required unspecified"),
        ),
        visibility=_object(tier=_words("public restricted private"), audience=_list(TEXT)),
    )

    of["agent-declaration"]["user_mandate"] = TEXT | {"maxLength": 8192}
    of["verification-step"]["ui_resource"] = URI | {"pattern": "^ui://"}
    of["verifier-manifest"]["proof_delivery_methods"]["items"]["enum"].append("embedded_app")

    summary = of["search-jobs"]["jobs"]["items"]["properties"]
    _one_or_many(summary)
    summary.update(remote_policy=_words("on_site hybrid remote flexible"), attribution_ref=TEXT)
    of["job-detail"]["attribution_ref"] = TEXT

    of["begin-application"]["apply_path"]["properties"]["type"] = path_type
    of["begin-application"].update(
        mandate_nonce=TEXT | {"minLength": 1},
        verification_deadline=MOMENT,
        attribution=_object("method", method=_words("reference impression_match none"), referred_by=TEXT),
    )
    for name in ("begin-application", "submit-application"):
        of[name]["warnings"]["items"]["properties"]["code"]["enum"].append("stale_data")

    faults = "signature_missing key_not_found signature_invalid algorithm_unsupported digest_mismatch signature_expired"
    faults += " nonce_replayed id_malformed identity_mismatch"
    of["error"]["error_code"]["enum"] += [*(f"agent_{fault}" for fault in faults.split()), "user_mandate_required"]
    schemas["error"]["if"] = _object("error_code", error_code={"const": "rate_limited"})
    schemas["error"]["then"] = {"required": ["retry_after_seconds"]}
    return schemas
