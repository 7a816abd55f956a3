"""What the operator relies on in Kubeflow's API server. These run against the stand-in and the real one.

A subclass needs the fixtures `server`, a single-user `Install`, and `kube`. The runs name a service account
that does not exist, so that no pod starts.
"""

import json
import time
from urllib.parse import urlencode

import pytest
import yaml

from pipefit.backends.kubeflow.api import V2, KubeflowError, equal_to
from pipefit.backends.kubeflow.run_ids import new_id, requester_of
from pipefit.results.kubeflow.stored_run import read_stored_run
from pipefit.results.kubeflow.tasks import is_v2
from tests.e2e.kubeflow.installs import unique
from tests.harness.kube import eventually
from tests.recordings.kubeflow import load

V1_TEXT, V2_TEXT = (load(name).spec["pipeline"]["inline"] for name in ("v1", "single"))


def is_absent(answer, run_id):
    return KubeflowError("", answer[0], answer[1].get("message", "")).is_absent(run_id)


class Contract:
    @pytest.fixture
    def body(self, server, workflows):
        experiment = server.call("POST", f"{V2}/experiments", {"display_name": unique("contract")})
        body = {
            "run_id": new_id("contract"),
            "display_name": "contract (attempt 2)",
            "experiment_id": experiment["experiment_id"],
            "service_account": "no-such-account",
            "pipeline_spec": yaml.safe_load(V2_TEXT),
        }
        yield body
        server.ask("DELETE", f"{V2}/runs/{body['run_id']}")
        workflows(body, "DELETE")

    @pytest.fixture
    def workflows(self, server, kube):
        def of(body, verb="GET"):
            path = kube.path("Workflow", None, server.namespace)
            return kube.request(verb, f"{path}?labelSelector=pipeline/runid={body['run_id']}").get("items")

        return of

    def test_health_tells_the_mode(self, server):
        assert not server.call("GET", f"{V2}/healthz").get("multi_user")

    def test_an_experiment_is_made_once_and_found_by_its_name(self, server):
        name = unique("50% + more")
        listing = f"{V2}/experiments?{urlencode(equal_to('display_name', name))}"
        assert server.call("GET", listing) == {}
        made = server.call("POST", f"{V2}/experiments", {"display_name": name})
        assert server.ask("POST", f"{V2}/experiments", {"display_name": name})[0] == 409
        [found] = server.call("GET", listing)["experiments"]
        assert (found["experiment_id"], found.get("namespace")) == (made["experiment_id"], None)

    def test_a_run_keeps_its_id_and_its_workflow_names_the_requester(self, server, body, workflows):
        server.call("POST", f"{V2}/runs", body | {"scheduled_at": "2026-01-01T03:00:00Z"})
        [workflow] = workflows(body)
        assert (is_v2(workflow), requester_of(workflow)) == (True, "contract")
        answer = server.call("GET", f"{V2}/runs/{body['run_id']}")
        stored = read_stored_run(answer)
        assert (stored.run_id, stored.has_ended, stored.finished_time) == (body["run_id"], False, None)
        assert stored.pipeline["root"]["dag"] == body["pipeline_spec"]["root"]["dag"]
        assert answer["scheduled_at"] == "2026-01-01T03:00:00Z"

    def test_a_v1_workflow_keeps_its_name_and_its_whole_numbers(self, server, body, workflows):
        sent = yaml.safe_load(V1_TEXT) | {"metadata": {"name": unique("contract")}}
        sent["spec"]["activeDeadlineSeconds"] = 2**31 - 1
        server.call("POST", f"{V2}/runs", body | {"pipeline_spec": sent})
        [workflow] = workflows(body)
        assert workflow["metadata"]["name"] == sent["metadata"]["name"]
        assert json.dumps(workflow["spec"]["activeDeadlineSeconds"]) == "2147483647"
        assert requester_of(workflow) == "contract"

    def test_a_repeated_request_fails_and_leaves_a_second_workflow(self, server, body, workflows):
        server.call("POST", f"{V2}/runs", body)
        status, answer = server.ask("POST", f"{V2}/runs", body)
        assert not KubeflowError("", status, answer["message"]).had_no_effect
        assert len(workflows(body)) == 2

    def test_terminating_sets_a_deadline_of_zero(self, server, body, workflows):
        server.call("POST", f"{V2}/runs", body)
        assert server.ask("POST", f"{V2}/runs/{body['run_id']}:terminate")[0] in (200, 400)
        assert [one["spec"]["activeDeadlineSeconds"] for one in workflows(body)] == [0]

    def test_deleting_takes_the_workflow_and_an_absent_run_is_named(self, server, body, workflows):
        path = f"{V2}/runs/{body['run_id']}"
        server.call("POST", f"{V2}/runs", body)
        server.call("DELETE", path)
        eventually(lambda: not workflows(body))
        assert [is_absent(server.ask(verb, path), body["run_id"]) for verb in ("GET", "DELETE")] == [True] * 2

    def test_an_unknown_route_is_no_absent_run(self, server):
        answer = server.ask("GET", f"/apis/v0/runs/{(run_id := new_id('contract'))}")
        assert (answer[0], is_absent(answer, run_id)) == (404, False)

    def test_versions_are_listed_with_their_pipelines_newest_first_or_by_name(self, server):
        pipeline_id = server.upload(V1_TEXT, name := unique("contract"))
        time.sleep(1)  # Their times are whole seconds.
        server.upload(V2_TEXT, "new", pipeline_id=pipeline_id)
        [found] = server.call("GET", f"{V2}/pipelines?{urlencode(equal_to('name', name))}")["pipelines"]
        assert found["pipeline_id"] == pipeline_id

        def versions(**query):
            query |= {"sort_by": "created_at desc", "page_size": 1}
            page = server.call("GET", f"{V2}/pipelines/{pipeline_id}/versions?{urlencode(query)}")
            return [
                (one["name"], one["pipeline_spec"].get("kind")) for one in page.get("pipeline_versions", ())
            ]

        assert versions() == [("new", None)]
        assert versions(**equal_to("name", name)) == [(name, "Workflow")]
        assert versions(**equal_to("display_name", "other")) == []
