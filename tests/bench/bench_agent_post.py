"""Agent Post has no outside suite to compare with. A disposable run waits out one lease of 2 s."""

from shlex import join

from tests.bench.harness import timed
from tests.bench.latency import delayed
from tests.support import WIREPROOF, free_port, serve_command, serving
from wireproof_providers.agent_post import AgentPost

ENV = {"AGENT_POST_ADMIN_PASSWORD": "a-password-for-the-benchmark", "AGENT_POST_API_KEYS": ""}
RUN = [*WIREPROOF, "run", "agent-post", "--allow"]


def stock(folder, agents):
    """A server that has been in use: each agent has a hundred messages. Returns the first one's key."""
    post = AgentPost(data_dir=folder)
    with post.transaction():
        host = post.create_host("stocked", ["127.0.0.1"])["id"]
        made = [post.create_agent(f"agent-{number}", host) for number in range(agents)]
        for sender, reader in zip(made, made[1:] + made[:1], strict=True):
            for number in range(100):
                post.send(sender["agent"]["id"], reader["agent"]["id"], f"message {number}")
    post.close()
    return made[0]["api_key"]


def rows(scratch):
    port = free_port()
    start = join(serve_command("agent-post", None, "--http", port, "--data-dir", f"{scratch}/agent-post-started"))
    started = [*RUN, "disposable", "--start", start, f"http://127.0.0.1:{port}"]
    yield timed("agent-post: disposable, started and restarted", started, env=ENV)

    with serving("agent-post", None, "--data-dir", f"{scratch}/agent-post-new", env=ENV) as url, delayed(url) as far:
        yield timed("agent-post: disposable, loopback", [*RUN, "disposable", url], env=ENV)
        yield timed("agent-post: disposable, 50 ms", [*RUN, "disposable", far], env=ENV, rounds=1)

    key = stock(f"{scratch}/agent-post-large", agents=100)
    with serving("agent-post", None, "--data-dir", f"{scratch}/agent-post-large", env=ENV) as url:
        write = [*RUN, "write", "--lease-wait", "0", url]
        yield timed("agent-post: write, 10,000 messages held", write, env=ENV, note="without the 60 s lease")
        doctor = [*WIREPROOF, "doctor", "agent-post", url]
        yield timed("agent-post: doctor", doctor, env={"AGENT_POST_API_KEY": key, "XDG_CONFIG_HOME": str(scratch)})
