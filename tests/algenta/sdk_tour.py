"""Uses the vendor's SDK as its documentation does, and prints what came back. Run in the SDK's own environment."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.metadata import version

from decision_engine import AlgentaClient
from decision_engine.exceptions import DecisionEngineError

deliveries = []


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        deliveries.append(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(204)
        self.end_headers()


def refusal(call, *arguments, **options):
    try:
        call(*arguments, **options)
    except DecisionEngineError as error:
        return error
    raise AssertionError("the engine did not refuse")


def status_and_code(error):
    return [error.status_code, error.error_code]


server = HTTPServer(("127.0.0.1", 0), Webhook)
threading.Thread(target=server.serve_forever, daemon=True).start()
hook = {"webhook_url": f"http://127.0.0.1:{server.server_port}/"}
connection = {"base_url": os.environ["ALGENTA_BASE_URL"], "max_retries": 0}
client = AlgentaClient(api_key=os.environ["ALGENTA_API_KEY"], **connection)
seen = {}

sure, doubtful = (client.log_decision({"chosen_action": "renew", "confidence": one}).id for one in (0.9, 0.1))
seen["delivery"] = [client.execute_decision(sure, **hook).execution_status, len(deliveries)]
seen["duplicate"] = status_and_code(refusal(client.execute_decision, sure, **hook))
seen["doubtful"] = status_and_code(refusal(client.execute_decision, doubtful, **hook))
seen["overridden"] = client.execute_decision(doubtful, override_safety=True, **hook).safety_overridden
client.update_execution_policy(min_confidence=0.6)
seen["policy"] = client.get_execution_policy().min_confidence

scenario = {"variables": {"revenue": {"low": 80, "high": 200}, "cost": {"low": 40, "high": 90}}}
first, second = (client.simulate(mode="auto", scenario=scenario, runs=500, seed=7) for _ in range(2))
seen["repeatable"] = first.metrics == second.metrics and first.run_id != second.run_id
seen["plan"] = client.plan_decision({"mode": "auto", "scenario": scenario, "runs": 500}).recommended_action

run = client.create_agent_run(task="add 2 and 3", approval_mode="manual")
done = client.approve_agent_run(run.run_id)
seen["run"] = [run.status, done.status, done.result, client.replay_agent_run(run.run_id).replay_status]
seen["second approval"] = status_and_code(refusal(client.approve_agent_run, run.run_id))
paused = client.create_agent_run(task="add 2 and 3", approval_mode="manual", start_paused=True)
later = [client.resume_agent_run(paused.run_id), client.cancel_agent_run(paused.run_id)]
seen["paused run"] = [one.status for one in (paused, *later)]
seen["events"] = [
    client.get_agent_run_events(run.run_id).total_events,
    len(list(client.stream_agent_run_events(run.run_id))),
    client.list_agent_run_checkpoints(run.run_id).total_checkpoints,
]
seen["listed"] = run.run_id in [one.run_id for one in client.list_agent_runs().data]
seen["audit"] = client.get_audit_logs().entries[0].action
if version("algenta-sdk") != "1.0.17":  # which requires a member that later releases forbid
    seen["contract"] = client.get_contract().primary_data_query_contract["api"]["query_endpoint"]
seen["wrong key"] = type(refusal(AlgentaClient(api_key="de_test_wrong", **connection).get_execution_policy)).__name__
print(json.dumps(seen))
