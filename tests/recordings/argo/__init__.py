"""What Argo's real controller did with small Workflows, state by state. `record.py` writes the files.

    recording = load("retries")
    recording.workflows          # every state of the Workflow that was seen, from creation to the end
    recording.last               # the final one
    recording.first(lambda workflow: workflow["status"]["phase"] == "Running")
    recording.states[-1].pods    # the Pods at that moment, by name
    load("retries", name="taxi-1a2b-1")    # as if the Workflow had been given this name

`scenarios.py` says what each one ran. A file has a header line, then one line of changes for each state.
"""

import copy
import json
import re
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class State:
    workflow: dict
    pods: dict
    # What the metrics API and Prometheus had last answered, where the scenario asks them.
    answers: dict | None = None


@dataclass(frozen=True)
class Recording:
    argo: str
    kubernetes: str
    # The SizedRun spec from which pipefit rendered the Workflow, or None where Argo got it as written.
    run: dict | None
    states: list[State]

    @property
    def workflows(self):
        all_seen = [state.workflow for state in self.states]
        return [now for before, now in zip([None, *all_seen], all_seen, strict=False) if now != before]

    @property
    def last(self):
        return self.states[-1].workflow

    def first(self, holds):
        """A key that is not there yet means not yet."""
        for workflow in self.workflows:
            try:
                if holds(workflow):
                    return workflow
            except LookupError:
                continue
        raise AssertionError("no recorded state is like that")


def names():
    return sorted(path.stem for path in FOLDER.glob("*.jsonl"))


def load(scenario, name=None):
    header, *lines = map(json.loads, (FOLDER / f"{scenario}.jsonl").read_text().splitlines())
    states, state = [], {}
    for line in lines:
        state = _changed(state, line)
        states.append(state)
    if name:
        states = _renamed(states, name)
    return Recording(**header, states=[State(**state) for state in states])


def changes(before, after, path=()):
    """`[path, value]` sets and `[path]` removes. A merge patch would lose Argo's nulls."""
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return [] if before == after else [[path, after]]
    found = [[(*path, key)] for key in before if key not in after]
    for key, value in after.items():
        found += changes(before[key], value, (*path, key)) if key in before else [[(*path, key), value]]
    return found


def _changed(state, line):
    state = copy.deepcopy(state)
    for (*parents, key), *value in line:
        holder = state
        for parent in parents:
            holder = holder[parent]
        if value:
            holder[key] = value[0]
        else:
            del holder[key]
    return state


def _renamed(states, name):
    """Node ids and pod names end in a hash of the node's name, which starts with the Workflow's."""
    last = states[-1]["workflow"]
    assert "compressedNodes" not in last.get("status", {}), "compressed nodes cannot be renamed"
    old = last["metadata"]["name"]
    swaps = {old: name}
    for node in last.get("status", {}).get("nodes", {}).values():
        swaps[_hash(node["name"])] = _hash(node["name"].replace(old, name))
    pattern = re.compile("|".join(map(re.escape, swaps)))
    return json.loads(pattern.sub(lambda match: swaps[match[0]], json.dumps(states)))


def _hash(text):
    """FNV-1a, 32 bits."""
    value = 0x811C9DC5
    for byte in text.encode():
        value = (value ^ byte) * 0x01000193 % 2**32
    return str(value)
