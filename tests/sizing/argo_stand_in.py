"""A stand-in for the way Argo's controller makes pods. It judges the sizer, so it shares no code with it.

Like Argo, it fills placeholders in the text and parses afterwards. It knows no expressions.
tests/e2e/sizing/test_hard_pods.py holds it to the pods of the real controller.
"""

import json
import re

import yaml

KINDS = (
    "container",
    "script",
    "containerSet",
    "dag",
    "steps",
    "resource",
    "data",
    "http",
    "suspend",
    "plugin",
)
POD_LISTS = {"containers": "name", "initContainers": "name", "volumes": "name", "env": "name"}
POD_LISTS["volumeMounts"] = "mountPath"
TEMPLATE_LISTS = POD_LISTS | {"sidecars": "name", "parameters": "name", "tolerations": "key"}


def pods_of(workflow, cluster=(), variables=None, rounds=1):
    """Each pod's spec by its step's path. `variables` are what only a running workflow knows.

    A template is entered at most `rounds` times along one path.
    """
    libraries = {(each["kind"], each["metadata"]["name"]): each["spec"] for each in cluster}
    spec = workflow["spec"]
    if reference := spec.get("workflowTemplateRef"):
        spec = merged(libraries[library_key(reference)], spec, TEMPLATE_LISTS)
    walk = Walk(spec, libraries, variables or {}, rounds)
    walk.enter((), {"template": spec["entrypoint"], "arguments": spec.get("arguments")}, spec, {}, ())
    walk.handlers((), "", spec, spec, {}, ())
    return walk.pods


def library_key(reference):
    return ("Cluster" if reference.get("clusterScope") else "") + "WorkflowTemplate", reference["name"]


def main(pod, name="main"):
    (container,) = [container for container in pod["containers"] if container["name"] == name]
    return container


def gets(pod, name="main"):
    """{"requests.cpu": "2", ...}"""
    resources = main(pod, name).get("resources") or {}
    sides = ("requests", "limits")
    return {
        f"{side}.{key}": str(value) for side in sides for key, value in (resources.get(side) or {}).items()
    }


def text(value):
    return value if isinstance(value, str) else json.dumps(value)


def filled(node, variables):
    def value(match):
        name = match[1].strip()
        return json.dumps(variables[name])[1:-1] if name in variables else match[0]

    return json.loads(re.sub(r"\{\{(.*?)\}\}", value, json.dumps(node, default=str)))


def merged(base, patch, lists):
    result = dict(base)
    for field, value in patch.items():
        if value is None:
            result.pop(field, None)
        elif isinstance(value, dict):
            result[field] = merged(result.get(field) or {}, value, lists)
        elif field in lists:
            items = {item.get(lists[field]): item for item in result.get(field) or []}
            for item in value:
                items[item.get(lists[field])] = merged(items.get(item.get(lists[field]), {}), item, lists)
            result[field] = [item for item in items.values() if item.get("$patch") != "delete"]
        else:
            result[field] = value
    return result


def values(holder):
    parameters = (holder or {}).get("parameters") or []
    return {
        p["name"]: text(p.get("value", p.get("default")))
        for p in parameters
        if p.keys() & {"value", "default"}
    }


class Walk:
    def __init__(self, spec, libraries, variables, rounds):
        self.spec, self.libraries, self.rounds, self.pods = spec, libraries, rounds, {}
        self.globals = variables | {
            f"workflow.parameters.{k}": v for k, v in values(spec.get("arguments")).items()
        }

    def enter(self, path, call, library, group, stack):
        if reference := call.get("templateRef"):
            library, call = self.libraries[library_key(reference)], call | {"template": reference["template"]}
        if not (template := call.get("inline")):
            (template,) = [each for each in library["templates"] if each["name"] == call["template"]]
            if stack.count(id(template)) == self.rounds:
                return
            stack = (*stack, id(template))
        kind = next(kind for kind in KINDS if kind in template)
        defaults = {
            k: v for k, v in (self.spec.get("templateDefaults") or {}).items() if k == kind or k not in KINDS
        }
        template = filled(merged(defaults, template, TEMPLATE_LISTS), self.globals)
        given = values(template.get("inputs")) | filled(values(call.get("arguments")), self.globals)
        declared = [parameter["name"] for parameter in (template.get("inputs") or {}).get("parameters") or []]
        scope = self.globals | {
            f"inputs.parameters.{name}": given[name] for name in declared if name in given
        }
        template = filled(template, scope)
        if kind in ("container", "script", "containerSet"):
            self.pods["/".join(path) or template["name"]] = self.pod(template, kind, group, scope)
        rows = template.get("steps") or [(template.get("dag") or {}).get("tasks", [])]
        for task in (task for row in rows for task in row):
            for suffix, item in self.items(task):
                name = task["name"] + suffix
                self.enter((*path, name), filled(task, item), library, template, stack)
                self.handlers(path, f"{name}.", filled(task, item), library, template, stack)

    def handlers(self, path, prefix, owner, library, group, stack):
        hooks = dict(owner.get("hooks") or {})
        if owner.get("onExit"):
            hooks["exit"] = {"template": owner["onExit"], "arguments": self.spec.get("arguments")}
        for event, hook in hooks.items():
            label = prefix + ("onExit" if event == "exit" else f"hooks.{event}")
            self.enter((*path, label), hook, library, group, stack)

    def items(self, task):
        items = task.get("withItems")
        if "{{" not in task.get("withParam", "{{"):
            items = json.loads(task["withParam"])
        if not items:
            yield "", {}
        for index, item in enumerate(items or []):
            fields = (
                {f"item.{key}": text(value) for key, value in item.items()} if isinstance(item, dict) else {}
            )
            yield f"({index})", fields | {"item": text(item)}

    def pod(self, template, kind, group, scope):
        spec = filled({k: v for k, v in self.spec.items() if k != "templates"}, scope)
        mains = template[kind].get("containers") or [template[kind] | {"name": "main"}]
        containers = [*mains, *(template.get("sidecars") or [])]
        mounted = {mount["name"] for container in containers for mount in container.get("volumeMounts") or []}
        mounted -= {volume["name"] for volume in template.get("volumes") or []}
        pod = {
            "containers": containers,
            "initContainers": template.get("initContainers") or [],
            "volumes": (template.get("volumes") or [])
            + [v for v in spec.get("volumes", []) if v["name"] in mounted],
            "serviceAccountName": template.get("serviceAccountName")
            or spec.get("serviceAccountName")
            or "default",
        }
        for field in ("nodeSelector", "tolerations", "affinity"):
            if found := template.get(field) or group.get(field) or spec.get(field):
                pod[field] = found
        for holder in (spec, template):
            pod = merged(
                pod, yaml.load(holder.get("podSpecPatch") or "{}", yaml.CSafeLoader) or {}, POD_LISTS
            )
        return pod
