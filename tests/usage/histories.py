def history(name="demo", **steps):
    """A SizeHistory in which each named step has needed this memory, and half a core, ten times."""
    entries = [
        {"name": step, "measurements": [{"peakMemory": peak, "cpu": "500m"}] * 10}
        for step, peak in steps.items()
    ]
    header = {"apiVersion": "pipefit.dev/v1alpha1", "kind": "SizeHistory", "metadata": {"name": name}}
    return header | {"spec": {"key": name}, "status": {"steps": entries}}
