"""The engine's state, in SQLite. Every read and write names the organisation that it is for."""

import json
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

_TABLES = """
CREATE TABLE IF NOT EXISTS records (org TEXT, kind TEXT, id TEXT, state TEXT, body TEXT, UNIQUE (org, kind, id));
CREATE TABLE IF NOT EXISTS entries (org TEXT, log TEXT, body TEXT);
CREATE INDEX IF NOT EXISTS entries_by_log ON entries (org, log);
"""


@dataclass(frozen=True)
class Record:
    org: str
    kind: str
    id: str
    state: str
    body: Json


class Store:
    """Records, which move from state to state, and logs, which only grow."""

    def __init__(self, path: str) -> None:
        try:
            self._db = sqlite3.connect(path, check_same_thread=False)
            weakref.finalize(self, self._db.close)
            self._db.executescript(_TABLES)
        except sqlite3.Error as error:
            raise ValueError(f"cannot use {path} as the database: {error}") from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Every write belongs in one, so that a change and its audit entry are kept or lost together.

        Do not await inside it: the requests share one connection.
        """
        with self._db:
            yield

    def put(self, record: Record) -> Record:
        row = (record.org, record.kind, record.id, record.state, json.dumps(record.body))
        self._db.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?)", row)
        return record

    def get(self, org: str, kind: str, id: str) -> Record | None:
        query = "SELECT state, body FROM records WHERE org = ? AND kind = ? AND id = ?"
        row = self._db.execute(query, (org, kind, id)).fetchone()
        return Record(org, kind, id, row[0], json.loads(row[1])) if row else None

    def all(self, org: str, kind: str) -> list[Record]:
        """Newest first."""
        query = "SELECT id, state, body FROM records WHERE org = ? AND kind = ? ORDER BY rowid DESC"
        rows = self._db.execute(query, (org, kind))
        return [Record(org, kind, id, state, json.loads(body)) for id, state, body in rows]

    def move(self, record: Record, source: str, target: str, **changes: Any) -> Record | None:
        """Compare and set: of several callers that find a record in `source`, one moves it and the rest get None."""
        body = record.body | changes
        query = "UPDATE records SET state = ?, body = ? WHERE org = ? AND kind = ? AND id = ? AND state = ?"
        cursor = self._db.execute(query, (target, json.dumps(body), record.org, record.kind, record.id, source))
        return Record(record.org, record.kind, record.id, target, body) if cursor.rowcount else None

    def append(self, org: str, log: str, entry: Json) -> None:
        self._db.execute("INSERT INTO entries VALUES (?, ?, ?)", (org, log, json.dumps(entry)))

    def read(self, org: str, log: str, *, newest_first: bool = False, limit: int = -1, offset: int = 0) -> list[Json]:
        order = "DESC" if newest_first else "ASC"
        query = f"SELECT body FROM entries WHERE org = ? AND log = ? ORDER BY rowid {order} LIMIT ? OFFSET ?"
        return [json.loads(body) for (body,) in self._db.execute(query, (org, log, limit, offset))]

    def length(self, org: str, log: str) -> int:
        return int(self._db.execute("SELECT count(*) FROM entries WHERE org = ? AND log = ?", (org, log)).fetchone()[0])
