"""One reason and one message for a whole run, chosen from its steps: the step, the cause and the way out.

It reads entries of status.steps, not nodes, so it serves every backend. A message depends only on the state,
never on the clock, since status is written whenever it differs.
"""

import shlex

from pipefit.api.model import Json
from pipefit.api.problems import counted, listing, quote, spell_path
from pipefit.api.quantity import amount_of, format_quantity
from pipefit.api.reasons import Reason
from pipefit.results.argo.notes import GIVEN_UP
from pipefit.results.argo.steps import NO_LIMIT, STILL_PENDING, UNKNOWN_SIZE, killed_for_memory
from pipefit.results.argo.waits import find_wait
from pipefit.results.bounds import brief
from pipefit.results.step_names import is_handler, size_key

Explanation = tuple[Reason, str]

NO_ROOM_REASONS = (Reason.UNSCHEDULABLE, Reason.WAITING_FOR_QUOTA, Reason.QUEUED, Reason.EXCEEDS_QUEUE)
_SIGKILL, _SIGTERM = "137", "143"


def explain_progress(steps: list[Json]) -> Explanation:
    """For a run that has not ended. What needs a person comes before what is going well."""
    active = [step for step in steps if step["phase"] in ("Pending", "Running")]
    waiting = [(step, found) for step in active if (found := find_wait(step.get("message", "")))]
    if waiting:
        step, (wait, words) = waiting[0]
        others = _others(sum(found[0] is wait for _, found in waiting) - 1)
        advice = wait.advice.format(field=_size_field(step))
        if "fallback" in step:
            advice += f"; it has its fallback size {step['fallback']['position']}"
        return wait.reason, f"{_subject(step)}{others} {wait.predicate}: {brief(words)}; {advice}"
    for step in active:
        if (fallback := step.get("fallback")) and (step["phase"] == "Pending" or not step.get("oomKills")):
            return Reason.FALLING_BACK, f"{_subject(step)} {_fell_back(fallback)}"
    for step in active:
        if (causes := step.get("preemptions")) and (step["phase"] == "Pending" or not step.get("oomKills")):
            times = f" {len(causes)} times" if len(causes) > 1 else ""
            message = f"{_subject(step)} was preempted{times} ({brief(causes[-1])}) and is tried again"
            return Reason.RETRYING_AFTER_PREEMPTION, message
    for step in active:
        if kills := step.get("oomKills"):
            memory = step.get("resources", {}).get("limits", {}).get("memory")
            retry = f"is trying again with {memory}" if memory and memory != kills[-1] else "is tried again"
            return Reason.RETRYING_AFTER_OOM, f"{_subject(step)} ran out of memory{_at(kills)} and {retry}"
    for step in active:
        if step.get("message"):
            return Reason.RUNNING, f"{_subject(step)} is waiting: {brief(step['message'])}"
    if active:
        return Reason.RUNNING, f"running {_subject(active[0])}{_others(len(active) - 1)}"
    return Reason.RUNNING, "Argo is running the workflow"


def waits_for_room(steps: list[Json]) -> bool:
    """No step is working or about to, and at least one waits for a node or for quota."""
    # The members of a containerSet wait with their pod, which has an entry of its own.
    active = [step for step in steps if step["phase"] in ("Pending", "Running") and "container" not in step]
    waits = [find_wait(step.get("message", "")) for step in active]
    return all(waits) and any(found[0].reason in NO_ROOM_REASONS for found in waits if found)


def lacks_room(step: Json) -> bool:
    found = step["phase"] == "Pending" and find_wait(step.get("message", ""))
    return bool(found and found[0].reason in NO_ROOM_REASONS)


def explain_success(steps: list[Json]) -> str:
    phases = [step["phase"] for step in steps if "container" not in step]
    counts = [(phases.count(phase), phase.lower()) for phase in ("Succeeded", "Skipped", "Failed")]
    message = ", ".join(f"{counted(count, 'step')} {phase}" for count, phase in counts if count)
    if kept := sum(step["phase"] == "Succeeded" and "keptFrom" in step for step in steps):
        message += f" ({kept} kept from before)"
    for step in steps:
        if step["phase"] == "Succeeded" and (fallback := step.get("fallback")):
            return f"{message}; {_subject(step)} {_fell_back(fallback)}"
    for step in steps:
        if step["phase"] == "Succeeded" and "growths" in step and "oomKills" not in step:
            return f"{message}; {_subject(step)} was raised to {step['growths'][-1]} while it ran"
        if step["phase"] == "Succeeded" and (kills := step.get("oomKills")):
            memory = step.get("resources", {}).get("limits", {}).get("memory", UNKNOWN_SIZE)
            return f"{message}; {_subject(step)} ran out of memory{_at(kills)} and succeeded with {memory}"
    return message or "the workflow succeeded"


def failed_steps(steps: list[Json]) -> list[Json]:
    """The likeliest cause first: not a handler, and not a failure that the pipeline went on from."""
    survived = {
        name
        for step in steps
        if step["phase"] != "Skipped" and not is_handler(step["name"])
        for name in step.get("after", ())
    }
    failed = [step for step in steps if step["phase"] == "Failed"]
    return sorted(failed, key=lambda step: (step["name"] in survived, is_handler(step["name"])))


def explain_failure(failed: list[Json], run: str | None = None) -> Explanation:
    """`run` is the name of a run that can be carried on."""
    step, words = failed[0], failed[0].get("message", "")
    others = f" ({counted(len(failed) - 1, 'step')} more failed)" if len(failed) > 1 else ""
    if killed_for_memory(words, step.get("container", "main")):
        kills, field = step.get("oomKills", []), _size_field(step)
        if len(set(kills)) > 1 or "growths" in step:
            advice = "raise oomRetry.maxMemory" + (f" above {kills[-1]}" if kills[-1] != UNKNOWN_SIZE else "")
        elif kills == [NO_LIMIT]:
            advice = f"it has no limit, so the node ran out: set {field}.memory to what it needs"
        else:
            advice = _raise_memory(field) + ", or let oomRetry raise it"
        advice += _retry_command(run, step, at_ceiling=len(set(kills)) > 1 or "growths" in step)
        return Reason.OOM_KILLED, f"{_subject(step)} ran out of memory{_at(kills)}{others}; {advice}"
    if killed := next((one for one in step.get("parts", ()) if one.get("oomKilled")), None):
        limit = killed.get("resources", {}).get("limits", {}).get("memory", NO_LIMIT)
        key = f"{size_key(step['name'], step.get('template'))}/{killed['name']}"
        member = {"name": key, "resources": killed.get("resources", {})}
        advice = _raise_memory(_size_field(member)) + _retry_command(run, member)
        subject = f"the container {quote(killed['name'])} of {_subject(step)}"
        return Reason.OOM_KILLED, f"{subject} ran out of memory{_at([limit])}{others}; {advice}"
    if words.startswith(GIVEN_UP):
        times = f" {len(step['preemptions'])} times" if len(step.get("preemptions", ())) > 1 else ""
        advice = (
            f"raise {_step_field(step)}.preemptionRetries" if run else "it did nothing wrong, so run it again"
        )
        if "low on resource: memory" in words:
            advice = "a node evicts first the pods that use more memory than they request: "
            advice += f"raise {_size_field(step)}.memory" + _retry_command(run, step)
        elif run:
            advice += f", or carry on with `pipefit retry {run}`"
        cause = brief(words.removeprefix(GIVEN_UP))
        return Reason.PREEMPTED, f"{_subject(step)} was preempted{times}: {cause}{others}; {advice}"
    if ran_out_of_time(step):
        advice = "raise the timeout or activeDeadlineSeconds of its template"
        if STILL_PENDING in words:
            advice = f"ask for less in {_size_field(step)}, or raise the pendingTimeout of its template"
        return Reason.DEADLINE_EXCEEDED, f"{_subject(step)} ran out of time: {brief(words)}{others}; {advice}"
    tries = f" after {step['tries']} tries" if "tries" in step else ""
    advice = _advice_on_failure(words, step.get("outputs", {}).get("exitCode"), _size_field(step))
    advice += _retry_command(run, step) if advice.endswith(_raise_memory(_size_field(step))) else ""
    return Reason.STEP_FAILED, f"{_subject(step)} failed{tries}: {brief(words)}{others}{advice}"


def _retry_command(run: str | None, step: Json, *, at_ceiling: bool = False) -> str:
    """With twice the memory that it had."""
    if not run:
        return ""
    resources = step.get("resources", {})
    had = amount_of((resources.get("requests", {}) | resources.get("limits", {})).get("memory"))
    memory = format_quantity(2 * had, "memory") if had else "SIZE"
    fields = [f"memory={memory}", *[f"limits.memory={memory}"] * ("memory" in resources.get("limits", ()))]
    fields += [f"oomRetry.maxMemory={format_quantity(4 * had, 'memory')}"] if had and at_ceiling else []
    key, prefix = size_key(step["name"], step.get("template")), ""
    if "key" in (case := step.get("case", {})):
        key, prefix = case["key"], f"byInput.{case['position']}."
    elif case and had:
        # `auto` made this case. A size for the step would reach all of its items, and end `auto`.
        fields = [f"oomRetry.maxMemory={format_quantity(4 * had, 'memory')}"]
    size = ",".join(prefix + field for field in fields)
    return f". To carry on from there: `pipefit retry {run} --step {shlex.quote(f'{key}:{size}')}`"


def _fell_back(fallback: Json) -> str:
    return f"has its fallback size {fallback['position']}, because {brief(fallback.get('message', ''))}"


def _raise_memory(field: str) -> str:
    return f"raise {field}.memory and its limits.memory"


def _advice_on_failure(words: str, exit_code: str | None, field: str) -> str:
    if exit_code == _SIGKILL and "(exit code" in words and "OOMKilled" not in words:
        # With cgroup v2, the runtime may find the cgroup gone before it has read the kill from it.
        return f"; that is SIGKILL, maybe an out-of-memory kill that went unreported: {_raise_memory(field)}"
    if words.startswith("wait: ") and any(sign in words for sign in ("too large", "larger than max")):
        return "; Argo cannot report an output this large: make it an artifact, and drop it from spec.capture"
    if exit_code == _SIGTERM and "(exit code" in words:
        return "; that is SIGTERM, which a pod gets when it is deleted, evicted or preempted"
    return "; `pipefit logs` shows its output" if exit_code else ""


def ran_out_of_time(step: Json) -> bool:
    """In the words of Argo, of the kubelet, and of a retry that came too late."""
    signs = ("exceeded its deadline", "longer than the specified deadline", "the deadline left no time")
    words = step.get("message", "")
    return words in ("timeout", f"timeout: {STILL_PENDING}") or any(sign in words for sign in signs)


def _subject(step: Json) -> str:
    return f"step {quote(step['name'])}"


def _size_field(step: Json) -> str:
    """A case wins over its step's own size, so only an edit of the case is sure to reach it."""
    if "key" in (case := step.get("case", {})):
        return spell_path(("spec", "steps", case["key"], "byInput", case["position"] - 1))
    return _step_field(step)


def _step_field(step: Json) -> str:
    return spell_path(("spec", "steps", size_key(step["name"], step.get("template"))))


def _others(count: int) -> str:
    return f" (and {count} more)" if count else ""


def _at(kills: list[str]) -> str:
    sizes = [size for size in dict.fromkeys(kills) if size != NO_LIMIT]
    return f" at {brief(listing(sizes, most=len(sizes)))}" if sizes else ""
