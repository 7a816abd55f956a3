"""A real Prometheus that scrapes the nodes' real cAdvisor, and a stand-in for NVIDIA's DCGM exporter."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3

from pipefit.sandbox.control_plane import LOOPBACK, free_port
from pipefit.sandbox.process import Process
from tests.e2e.cluster import setting

GPU_MEBIBYTES, GPU_PERCENT = 1234, 3


def _stand_in_gpu_series(kube, namespace):
    """For each running pod that has a GPU, with the exporter's names and labels. The values are made up."""
    for pod in kube.list("Pod", namespace, fields="status.phase=Running"):
        if "nvidia.com/gpu" in json.dumps([each["resources"] for each in pod["spec"]["containers"]]):
            labels = f'gpu="0",container="main",namespace="{namespace}",pod="{pod["metadata"]["name"]}"'
            yield f"DCGM_FI_DEV_FB_USED{{{labels}}} {GPU_MEBIBYTES}\n"
            yield f"DCGM_FI_DEV_GPU_UTIL{{{labels}}} {GPU_PERCENT}\n"


@contextmanager
def prometheus(kube, namespace, folder):
    """Its URL. PIPEFIT_E2E_PROMETHEUS names the program."""
    nodes = [node["metadata"]["name"] for node in kube.list("Node")]

    class Targets(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/dcgm":
                text = "".join(_stand_in_gpu_series(kube, namespace))
            else:
                text = kube.kubectl("get", "--raw", f"/api/v1/nodes{self.path}/proxy/metrics/cadvisor").stdout
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    def job(path, **labels):
        target = {"targets": [f"{LOOPBACK}:{server.server_port}"], "labels": labels}
        return {"job_name": path, "metrics_path": f"/{path}", "static_configs": [target]}

    with ThreadingHTTPServer((LOOPBACK, 0), Targets) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        # As the exporter's chart has it: the exporter's own pod takes the labels, and the step's are renamed.
        jobs = [job("dcgm", namespace="gpu-operator", pod="dcgm-exporter"), *map(job, nodes)]
        config = folder / "prometheus.json"
        config.write_text(json.dumps({"global": {"scrape_interval": "5s"}, "scrape_configs": jobs}))
        address = f"{setting('HOST_ADDRESS', LOOPBACK)}:{free_port()}"
        flags = [
            f"--config.file={config}",
            f"--storage.tsdb.path={folder}/data",
            f"--web.listen-address={address}",
        ]
        process = Process("prometheus", [setting("PROMETHEUS"), *flags], folder / "prometheus.log")
        try:
            process.wait_until(lambda: "Server is ready" in process.output())
            yield f"http://{address}"
        finally:
            process.stop()
            server.shutdown()


def ask(url, query):
    return urllib3.request("POST", f"{url}/api/v1/query", fields={"query": query}, timeout=30).json()
