"""What must outlive the process: the messages taken in, and the sends intended."""

import json
import os
from typing import Any

Json = dict[str, Any]


class Ledger:
    """One file, replaced whole, so that a crash leaves the old state or the new. Writers hold the turn lock."""

    def __init__(self, folder: str) -> None:
        self.path = os.path.join(folder, "ledger.json")
        try:
            with open(self.path, "rb") as file:
                saved = json.load(file)
        except FileNotFoundError:
            saved = {"messages": {}, "sends": []}
        self.messages: dict[str, Json] = saved["messages"]
        self.sends: list[Json] = saved["sends"]

    def save(self) -> None:
        draft = self.path + ".new"
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            json.dump({"messages": self.messages, "sends": self.sends}, file)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, self.path)
