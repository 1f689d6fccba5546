"""The errors of the API."""

from typing import Any

_STATUSES = {
    "unauthorized": 401,
    "source_ip_denied": 403,
    "forbidden": 403,
    "not_group_member": 403,
    "not_invited": 403,
    "csrf_required": 403,
    "not_found": 404,
    "message_unavailable": 404,
    "owner_cannot_leave": 409,
    "internal_error": 500,
    "upload_capacity": 503,
}


class Refusal(Exception):
    """Becomes an error response, and rolls back whatever the request had changed."""

    def __init__(self, code: str, **details: Any) -> None:
        super().__init__(code)
        self.code = code
        self.status = _STATUSES.get(code, 400)
        self.error = {"code": code, **details}
