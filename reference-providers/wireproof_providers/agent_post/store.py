"""The database, the settings and the clock, on which the rest of the server stands."""

import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from typing import Any

from wireproof_spec.agent_post.models import Settings

Json = dict[str, Any]
Row = sqlite3.Row

FEATURES = ("message_context_v1", "route_reply_v1", "ack_read_v1")


class Store:
    """Calls never wait, so on one event loop each transaction runs alone."""

    def __init__(self, data_dir: Path | None, clock: Callable[[], float]) -> None:
        self.clock = clock
        self.features = set(FEATURES)
        try:
            self.db = self.open(data_dir)
        except sqlite3.Error as error:
            held = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            raise OSError(f"cannot use {data_dir}: {'another server holds it' if held else error}") from None
        self.settings = self.saved_settings()

    def open(self, data_dir: Path | None) -> sqlite3.Connection:
        if data_dir:
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = data_dir / "mail.sqlite" if data_dir else ":memory:"
        db = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
        db.row_factory = Row
        db.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
            f"PRAGMA foreign_keys = ON; BEGIN; {files(__package__).joinpath('schema.sql').read_text()} COMMIT;"
        )
        return db

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """On disk before it ends, or not done at all."""
        self.db.execute("BEGIN")
        try:
            yield
            self.db.commit()
        except BaseException:
            self.db.rollback()
            self.settings = self.saved_settings()
            raise

    def sql(self, statement: str, *values: Any) -> list[Row]:
        return self.db.execute(statement, values).fetchall()

    def row(self, statement: str, *values: Any) -> Row | None:
        return next(iter(self.sql(statement, *values)), None)

    def saved_settings(self) -> Settings:
        saved = self.row("SELECT document FROM settings")
        return Settings.model_validate_json(saved[0]) if saved else self.default_settings()

    def default_settings(self) -> Settings:
        return Settings()

    def save_settings(self, settings: Settings) -> None:
        self.sql("REPLACE INTO settings VALUES (1, ?)", settings.model_dump_json())
        self.settings = settings

    def new_id(self, prefix: str) -> str:
        return f"{prefix}_{secrets.token_hex(32)}"

    def timestamp(self, seconds: float) -> str:
        return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")
