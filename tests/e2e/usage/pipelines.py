"""Steps that use a known amount."""

from pipefit.api.quantity import parse_quantity
from tests.harness.pipelines import IMAGES

MEBIBYTE = 2**20
UNTIL_RELEASED = "while not os.path.exists('/tmp/go'): time.sleep(0.5)"


def holding(name, size, then="time.sleep(1)", limits=None, **fields):
    """It holds `size` Mi."""
    source = f"import os, sys, time\ndata = b'x' * ({size} * {MEBIBYTE})\n{then}"
    container = {"image": IMAGES.python, "command": ["python", "-c", source]}
    return {
        "name": name,
        "container": container | ({"resources": {"limits": limits}} if limits else {}),
        **fields,
    }


def mebibytes(quantity):
    return parse_quantity(quantity) / MEBIBYTE
