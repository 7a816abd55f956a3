"""ResourcesAsRequested, for the containers beside the main one."""

from pipefit.results.argo.workflow import read_workflow
from pipefit.results.pod_check import difference
from tests.sizing.workflows import sized
from tests.workloads.test_fit_status_and_retries import ran
from tests.workloads.test_sizing_other_containers import pipeline


def test_a_pod_whose_init_container_lacks_its_size_is_noticed():
    (entry,) = read_workflow(ran(sized(pipeline(), steps={"train/init": {"memory": "1Gi"}}), "train")).steps

    def pod(memory):
        spec = {"containers": [{"name": "main", "resources": entry["resources"]}]}
        spec["initContainers"] = [{"name": "init", "resources": {"requests": {"memory": memory}}}]
        return {"metadata": {"name": "p"}, "spec": spec}

    assert difference(entry, pod("1024Mi")) is None
    assert difference(entry, pod("64Mi")).endswith("requests.memory 64Mi instead of 1Gi for container init")
