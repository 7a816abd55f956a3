import json


def test_a_watch_needs_no_resource_version(bare_control_plane):
    """By default Kubernetes 1.34 serves such a watch in a way that the pinned etcd cannot."""
    path = "/api/v1/namespaces?watch=true&timeoutSeconds=1&fieldSelector=metadata.name=default"
    lines = bare_control_plane.kube.send("GET", path).data.splitlines()
    assert [json.loads(line).get("type") for line in lines] == ["ADDED"], lines
