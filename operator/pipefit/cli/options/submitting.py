"""For `submit`, `sweep` and `new`: where the pipeline is, and the settings of a run that are no size."""

from dataclasses import dataclass
from typing import Annotated

import typer

from pipefit.api.model import Json
from pipefit.cli.manifests.files import STDIN, read_pipeline
from pipefit.cli.options.flags import flag
from pipefit.cli.options.sizes import PIPELINE_HELP, Account, Entrypoint, Queue, named_values
from pipefit.client.submitting.compiling import split_function
from pipefit.client.submitting.manifests import stem_of, unique_name

_FROM_HELP = "In place of a file: workflowtemplate/NAME, clusterworkflowtemplate/, cronwf/, szt/ or szs/."


@dataclass(frozen=True)
class Source:
    pipeline: Annotated[str | None, typer.Argument(metavar="PIPELINE", help=PIPELINE_HELP)] = None
    from_: Annotated[str | None, flag("--from", "KIND/NAME", _FROM_HELP)] = None
    name: Annotated[
        str | None, flag("--name", "NAME", "Default: the file's or the pipeline's, with a random ending.")
    ] = None
    labels: Annotated[
        list[str] | None, flag("-l --label", "NAME=VALUE", "A label to select the run by. Repeatable.")
    ] = None

    def arguments(self) -> Json:
        """Those of `Client.submit`."""
        if (self.pipeline is None) == (self.from_ is None):
            raise typer.BadParameter("give either a PIPELINE file or --from workflowtemplate/NAME")
        labels = named_values(",".join(self.labels).split(",") if self.labels else (), "-l", "sweep=march")
        if self.pipeline is None:
            return {"from_": self.from_, "name": self.name, "labels": labels}
        package = read_pipeline(self.pipeline)
        stem = "" if self.pipeline == STDIN else split_function(self.pipeline)[0].name
        name = self.name or unique_name(stem_of(package, stem))
        return {"pipeline": package, "name": name, "labels": labels}


@dataclass(frozen=True)
class Settings:
    capture: Annotated[
        list[str] | None, flag("--capture", "OUTPUT", "A small output file to show as a value. Repeatable.")
    ] = None
    service_account: Account = None
    queue: Queue = None
    entrypoint: Entrypoint = None
    experiment: Annotated[
        str | None, flag("--experiment", "NAME", "Submit through Kubeflow Pipelines, into this one.")
    ] = None
    cache: Annotated[
        bool | None, flag("--cache/--no-cache", None, "Reuse cached results. Default: as compiled.")
    ] = None

    def fields(self) -> Json:
        """`new` prints them in this order, so another would be a diff in Git."""
        return {
            "capture": self.capture,
            "serviceAccountName": self.service_account,
            "entrypoint": self.entrypoint,
            "queue": self.queue and {"name": self.queue},
            "kubeflow": None if self.experiment is None else {"experiment": self.experiment},
            "cache": self.cache,
        }
