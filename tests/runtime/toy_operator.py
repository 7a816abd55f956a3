"""An operator for a kind that pipefit knows nothing of. A Basket counts the ConfigMaps that it owns."""

import sys

from pipefit.kube.kind import Kind
from pipefit.runtime.cache import ObjectCache
from pipefit.runtime.manager import Options, run_manager
from pipefit.runtime.request import Result

BASKET = Kind("Basket", "toys.example.com")


def wire(manager):
    children = manager.watch(ObjectCache(Kind("ConfigMap")))

    def build(controller):
        controller.owns(children)

        async def reconcile(request):
            if request.body.get("spec", {}).get("broken"):
                raise RuntimeError("a bug in this kind's reconcile")
            status = {"children": len(children.owned_by(request.key))}
            if request.body and status != request.body.get("status"):
                await request.write_status(status)
                request.emit("Counted", f"it has {status['children']}", warning=False)
            return Result()

        return reconcile

    manager.control(ObjectCache(BASKET), build)


if __name__ == "__main__":
    kubeconfig, *namespaces = sys.argv[1:]
    run_manager(Options(kubeconfig=kubeconfig, namespaces=tuple(namespaces), http_port=0), wire)
