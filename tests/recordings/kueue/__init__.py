"""Workloads as the real Kueue wrote them, each with its step's Workflow. `record.py` writes the file."""

import json
from pathlib import Path

FILE = Path(__file__).with_name("workloads.json")


def load(situation):
    found = json.loads(FILE.read_text())["situations"][situation]
    return found["workflow"], found["workload"]
