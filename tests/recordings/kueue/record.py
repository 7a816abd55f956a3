"""Records on the cluster of the end-to-end tests, which must have Kueue. It needs no operator.

python -m tests.recordings.kueue.record KUEUE_VERSION
"""

import json
import sys

from pipefit.results.argo.kueue import read_admission
from tests.e2e import cluster
from tests.e2e.queues.objects import launching, queue_of_one_gpu, training
from tests.e2e.runs import PATIENCE
from tests.harness.kube import eventually
from tests.harness.pipelines import HOLD
from tests.recordings.kueue import FILE
from tests.sizing.workflows import sized

NAMESPACE = "recorded"


def record(kube, name, pipeline, queue, size):
    manifest = sized(pipeline, queue=queue, steps={"train": size}, measure=False)
    kube.create(manifest | {"metadata": {"name": name}}, NAMESPACE)

    def decided():
        workloads = (
            one for one in kube.list("Workload", NAMESPACE) if "QuotaReserved" in str(one.get("status"))
        )
        return next((one for one in workloads if read_admission(one).workflow == name), None)

    workload = eventually(decided, PATIENCE)
    phase = "Pending" if workload["metadata"]["ownerReferences"][0]["kind"] == "Pod" else "Running"
    workflow = kube.wait_for(
        "Workflow",
        name,
        NAMESPACE,
        lambda one: any(
            node["phase"] == phase for node in one["status"]["nodes"].values() if node["type"] == "Pod"
        ),
        PATIENCE,
    )
    for one in (workflow, workload):
        del one["metadata"]["managedFields"]
    return {"workflow": workflow, "workload": workload}


def main(version):
    kube = cluster.connect()
    cluster.open_namespace(kube, NAMESPACE)
    with queue_of_one_gpu(kube, NAMESPACE) as queue:
        kube.wait_for(
            "LocalQueue",
            queue["name"],
            NAMESPACE,
            lambda one: one["status"]["conditions"][0]["status"] == "True",
        )
        situations = {
            "admitted": (training(HOLD), queue, {"gpu": 1}),
            "busy": (training(), queue, {"gpu": 1, "fallback": [{"gpu": 0}]}),
            "busy-job": (launching(kube, NAMESPACE), queue, {"gpu": 1}),
            "too-large": (training(), queue, {"gpu": 2}),
            "not-covered": (training(), queue, {"requests": {"ephemeral-storage": "1Mi"}}),
            "no-queue": (training(), {"name": "absent"}, {"gpu": 1}),
        }
        recorded = {name: record(kube, name, *given) for name, given in situations.items()}
        kube.delete("Namespace", NAMESPACE)
    FILE.write_text(json.dumps({"kueue": version, "situations": recorded}, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
