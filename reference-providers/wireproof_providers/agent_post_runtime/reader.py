"""Taking messages in: claim, read, store, and only then ACK."""

from wireproof_providers.agent_post_runtime.ledger import Json
from wireproof_providers.agent_post_runtime.tasks import Tasks

MESSAGES_PER_TURN = 5


class Reader(Tasks):
    receipt = "read"  # what this runtime's ACK stands for

    def collect(self) -> None:
        """One message at a time, so that no lease runs while another message is being read."""
        for _ in range(MESSAGES_PER_TURN):
            if not (claimed := self.claim()):
                return
            self.receive(claimed[0])

    def claim(self) -> list[Json]:
        return list(self.call("inbox/claim", {"limit": 1, "order": "oldest"})["messages"])

    def receive(self, message: Json) -> None:
        if self.read(message):
            task = self.store(message)
            self.settle(task, self.acknowledge(message))

    def read(self, message: Json) -> bool:
        """Whether the model has seen the claimed body, and chosen to mark it read."""
        return self.ask("read", message)[0] == 0

    def acknowledge(self, message: Json) -> Json:
        ack = {"message_id": message["id"], "claim_token": message["claim_token"]}
        return dict(self.call("inbox/ack", {"acks": [ack]})["results"][0])

    def settle(self, task: Json, result: Json) -> None:
        """`status` alone decides. After a refusal the token is dead, and the message is whoever's claims it next."""
        if result["status"] in ("read", "already_read"):
            task["receipt"] = self.receipt
        elif task["work"] == "pending" and result["status"] != "message_purged":
            task["work"] = "released"
        self.ledger.save()
