"""What a client sends, as a server reads it. Unknown members are refused, and types are not coerced."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator


class WireModel(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, document: Any) -> Any:
        if not isinstance(document, dict):
            return document
        return {name: value for name, value in document.items() if value is not None or name not in cls.model_fields}


class Settings(WireModel):
    """Global to a server. The counts apply to each channel."""

    revision: int = 1
    message_count: Annotated[int, Field(ge=1, le=100_000)] = 100
    body_codepoints: Annotated[int, Field(ge=1, le=1_000_000)] = 8192
    file_bytes: Annotated[int, Field(ge=1, le=2**30)] = 50_000_000
    file_count: Annotated[int, Field(ge=0, le=100_000)] = 10
    claim_seconds: Annotated[int, Field(ge=1, le=86_400)] = 60
    claim_batch: Annotated[int, Field(ge=1, le=1000)] = 50
    page_size: Annotated[int, Field(ge=1, le=1000)] = 100
    direct_recipients: Annotated[int, Field(ge=1, le=100)] = 16
    group_members: Annotated[int, Field(ge=1, le=1000)] = 64
    groups_owned: Annotated[int, Field(ge=1, le=1000)] = 32
    concurrent_uploads: Annotated[int, Field(ge=1, le=32)] = 4
    temporary_upload_bytes: Annotated[int, Field(ge=1, le=2**32)] = 104_857_600


class HostFields(WireModel):
    name: str = ""
    ips: list[str] = []
    os: str = ""
    metadata: dict[str, str] = {}
    enabled: bool = True


class AgentFields(WireModel):
    name: str = ""
    host_id: str = ""
    enabled: bool = True


class Login(WireModel):
    password: str = ""


class Send(WireModel):
    to_agent_ids: list[str] = []
    body: str = ""


class Claim(WireModel):
    limit: int = 1
    order: str = ""
    kind: str = ""
    channel_id: str = ""


class Ack(WireModel):
    message_id: str = ""
    claim_token: str = ""


class Acks(WireModel):
    acks: list[Ack] = []


class Invitation(WireModel):
    invitee_ids: list[str] = []


class NewGroup(Invitation):
    name: str = ""
