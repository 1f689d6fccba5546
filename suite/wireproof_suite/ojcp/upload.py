"""Resume upload."""

from wireproof import Allow, Concern, NotApplicable, NotTested, Outcome, Violation, check, each, gather, probe, show
from wireproof.rawjson import JsonObject, object_at, strings_at, text_at
from wireproof.shapes import describe
from wireproof.wire.exchange import Exchange
from wireproof.wire.origins import origin_of
from wireproof_spec.ojcp.validation import SHAPES
from wireproof_suite.ojcp.applying import LABEL, new_application
from wireproof_suite.ojcp.judging import require_shape, require_unpredictable
from wireproof_suite.ojcp.session import Session
from wireproof_suite.ojcp.spec import cite
from wireproof_suite.ojcp.submission import wait_past

_VALIDATION, _SECURITY = cite("resume-validation"), cite("resume-security")
_UPLOADS = ("upload-accepted",)
_MOST_MEGABYTES, _MOST_UPLOADS = 25, 10
_PDF = (
    f"%PDF-1.4\n% {LABEL}\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count "
    "1>>endobj\n"
    "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n"
).encode()


async def _offer(site: Session) -> JsonObject:
    offer = object_at(await site.manifest(), "resume_upload")
    if not text_at(offer, "endpoint"):
        raise NotApplicable("the manifest offers no resume upload")
    site.run.require(Allow.DISPOSABLE)
    if origin_of(offer["endpoint"]) != origin_of(site.run.url):
        raise NotTested(
            "the upload endpoint is on another origin than the one named, which gets no token from Wireproof"
        )
    return offer


async def _upload(site: Session, token: str, content: bytes | None = None) -> Exchange:
    """Each file differs, since a store may name a file by its content."""
    boundary = f"wireproof{site.run.token()}"
    head = f'--{boundary}\r\nContent-Disposition: form-data; name="resume"; filename="wireproof-test.pdf"\r\n'
    content = _PDF + f"% {site.run.token()}\n".encode() if content is None else content
    body = f"{head}Content-Type: application/pdf\r\n\r\n".encode() + content + f"\r\n--{boundary}--\r\n".encode()
    headers = {"authorization": f"Bearer {token}", "content-type": f"multipart/form-data; boundary={boundary}"}
    exchange = await site.request("POST", (await _offer(site))["endpoint"], body=body, headers=headers, accept=(429,))
    if exchange.status == 429 and exchange.object.get("error_code") != "upload_quota_exceeded":
        raise NotTested("the upload was throttled: try later", exchange=exchange)
    return exchange


def _require_status(subject: str, exchange: Exchange, status: int, code: str) -> str:
    said = exchange.object.get("error_code")
    if (exchange.status, said) != (status, code):
        seen = f"HTTP {exchange.status}" + (f" with {show(said)}" if said else "")
        raise Violation(
            f"{subject} gave {seen}, expected HTTP {status} with {code}",
            expected=f"HTTP {status} with {code}",
            observed=seen,
            exchange=exchange,
        )
    if problem := SHAPES["upload-error"].first_problem(exchange.json):
        evidence, expected, observed = describe(f"the refusal of {subject}", problem)
        raise Concern(evidence, expected=expected, observed=observed, exchange=exchange)
    return f"{subject} gave HTTP {status} with {code}"


@probe
async def good_upload(site: Session, attempt: int) -> Exchange:
    offer = await _offer(site)
    if "application/pdf" not in (strings_at(offer, "accepted_mime_types") or ["application/pdf"]):
        raise NotTested("the provider takes no PDF, the only kind of file that Wireproof makes")
    return await _upload(site, (await new_application(site)).token)


@check(
    "upload-needs-token",
    spec=_VALIDATION,
    fix="Answer an upload without a live session token with HTTP 401 and invalid_session_token.",
)
async def upload_needs_token(site: Session) -> str:
    """An upload with a made-up session token is refused. Needs --allow disposable."""
    await _offer(site)
    exchange = await _upload(site, site.run.token(64))
    return _require_status("an upload with a made-up token", exchange, 401, "invalid_session_token")


@check(
    "upload-accepted",
    spec=cite("resume-response"),
    fix="Answer an upload with ojcp_version, resume_url and expires_at.",
)
async def upload_accepted(site: Session) -> str:
    """A good upload gets a valid response. Needs --allow disposable; a provider may refuse any file."""
    exchange = await good_upload(site, 1)
    if exchange.status != 200:
        raise NotTested(f"a blank PDF was refused with HTTP {exchange.status}, as a provider may", exchange=exchange)
    require_shape("the upload response", SHAPES["resume-upload"], exchange.json, exchange)
    return "a blank PDF was taken, with a valid response"


@check(
    "upload-limits-enforced",
    spec=_VALIDATION,
    allow=Allow.DISPOSABLE,
    needs=_UPLOADS,
    fix="Judge the type by the file's first bytes, and enforce max_size_mb and max_uploads_per_session.",
)
async def upload_limits_enforced(site: Session) -> Outcome:
    """A file of the wrong type, one too large, and one too many are each refused with their own status and code."""
    offer = await _offer(site)
    size, quota = offer.get("max_size_mb", 10), offer.get("max_uploads_per_session", 5)

    async def judge(limit: str) -> str:
        if limit != "type" and not (
            size in range(_MOST_MEGABYTES + 1) if limit == "size" else quota in range(_MOST_UPLOADS + 1)
        ):
            raise NotTested(f"the declared {limit} limit is more than Wireproof will send")
        token = (await new_application(site)).token
        if limit == "type":
            exchange = await _upload(site, token, b"\x00\x01" + LABEL.encode())
            return _require_status("a file that only claims to be a PDF", exchange, 415, "upload_format_rejected")
        if limit == "size":
            exchange = await _upload(site, token, _PDF.ljust((int(size) << 20) + 1024))
            return _require_status(f"a file of over {size} MB", exchange, 413, "upload_too_large")
        for _ in range(int(quota)):
            await _upload(site, token)
        return _require_status(
            f"upload {quota + 1} of {quota}", await _upload(site, token), 429, "upload_quota_exceeded"
        )

    return (await each(["type", "size", "quota"], judge)).conclude("type, size and quota are enforced")


@check(
    "upload-url-unguessable",
    spec=_SECURITY,
    allow=Allow.DISPOSABLE,
    needs=_UPLOADS,
    fix="Put 128 random bits, or a signature, in each resume_url.",
)
async def upload_url_unguessable(site: Session) -> str:
    """One resume's URL does not lead to another's."""
    uploads = await gather(good_upload(site, 1), good_upload(site, 2))
    urls = [url for one in uploads if (url := text_at(one.json, "resume_url"))]
    if len(urls) < 2:
        raise NotTested("the second upload gave no URL", exchange=uploads[1])
    return require_unpredictable("resume URLs", urls, uploads)


@check(
    "upload-url-expires",
    spec=_SECURITY,
    allow=Allow.DISPOSABLE,
    needs=_UPLOADS,
    fix="Stop serving a resume at its expires_at.",
)
async def upload_url_expires(site: Session) -> str:
    """A resume is not served after its expires_at."""
    upload = await good_upload(site, 1)
    await wait_past(site, upload.object["expires_at"], upload.headers.get("date", ""))
    exchange = await site.request("GET", upload.object["resume_url"], credentials=False)
    if LABEL.encode() in exchange.answer.body:
        raise Violation(
            f"the resume is still served after its expires_at, {show(upload.object['expires_at'])}",
            expected="a refusal",
            observed=f"HTTP {exchange.status}",
            exchange=exchange,
        )
    return f"its URL gave HTTP {exchange.status} once it had expired"
