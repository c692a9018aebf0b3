"""Jobs and model endpoints, from a host."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import skillyard
from conftest import skillyard_command, write


@pytest.fixture
def provider(server):
    server.api("PUT", "/providers/here", {"kind": "local", "projects": ["lab"]})


def test_a_job_waits_for_a_person_whatever_the_token(provider, host):
    job = host.compute.submit_job("echo started; sleep 60", "to wait")
    assert job.status == "awaiting_approval" and not job.result()["done"]
    with pytest.raises(TimeoutError, match="awaiting_approval"):
        job.wait(0.1)
    skillyard_command("job", "approve", job.job_id, "--project", "lab")
    again = host.compute.attach_job(job.job_id)
    again.cancel()
    assert again.wait(60)["status"] == "cancelled"
    assert host.compute.job_history(job.job_id)[0]["state"] == "awaiting_approval"
    assert "run_job" in [tool.__name__ for tool in host.tools()]


def test_a_job_takes_inputs_and_a_skill_and_gives_outputs(server, provider, host, home):
    server.put("tides", {"table.txt": "skill "})
    skillyard_command(
        "provider", "budget", "here", "user:admin", "--project", "lab", "--hours", "1"
    )
    write(home, {"data/a.txt": "upload "})
    job = host.compute.create("here").submit_job(
        "cat $SKILLYARD_SKILL_DIR/table.txt in.txt note.txt >out.txt; echo done",
        inputs={"in.txt": home / "data/a.txt"},
        files={"note.txt": "text"},
        outputs="*out.txt",
        skill="tides",
        timeout_seconds=60,
    )
    result = job.wait(60)
    assert (result["status"], result["output_files"], result["stdout_tail"]) == (
        "succeeded",
        ["out.txt"],
        "done\n",
    )
    assert job.read("out.txt") == b"skill upload text"
    write(home, {"results/out.txt": "mine"})
    with pytest.raises(skillyard.ConflictError, match="differs"):
        job.download("results")
    assert job.download("results", overwrite=True) == ["results/out.txt"]
    assert (home / "results/out.txt").read_text() == "skill upload text"

    twice = [
        host.compute.submit_job(["false"], timeout_seconds=60, idempotency_key="k")
        for _ in range(2)
    ]
    assert twice[0].job_id == twice[1].job_id and twice[0].wait(60)["exit_code"] == 1
    assert (
        len(host.compute.jobs()) == 2
        and host.compute.status()["providers"][0]["id"] == "here"
    )


class Model(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(200, {"data": []})

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_known = self.headers["Authorization"] == "Bearer the-models-key"
        self.answer(
            200 if is_known and asked["model"] == "small" else 404, {"asked": asked}
        )

    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


def test_an_endpoint_is_called_without_its_credential(server, host):
    with HTTPServer(("127.0.0.1", 0), Model) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        definition = {
            "url": f"http://127.0.0.1:{model.server_port}",
            "credential": "the-models-key",
        }
        server.api("PUT", "/projects/lab/endpoints/llm", definition)
        [listed] = host.endpoints.list()
        assert (listed["id"], listed["url"]) == ("llm", None) and host.endpoints.probe(
            "llm"
        )["ready"]
        assert host.endpoints.call(
            "llm", "/v1/chat/completions", {"model": "small"}
        ) == {"asked": {"model": "small"}}
        with pytest.raises(skillyard.EndpointError, match="large") as raised:
            host.endpoints.call("llm", "/v1/chat/completions", {"model": "large"})
        assert raised.value.status == 404
        with pytest.raises(skillyard.NotFoundError):
            host.endpoints.probe("other")
        model.shutdown()
