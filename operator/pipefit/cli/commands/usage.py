"""`pipefit usage`: what runs asked for, used and wasted."""

import sys
from datetime import UTC, datetime
from typing import Annotated, Literal

from pipefit.cli.options import cluster
from pipefit.cli.options.flags import flag
from pipefit.cli.output.cells import print_csv
from pipefit.cli.terminal import note, print_documents
from pipefit.client.reports.usage import NAMED_BY, By, UsageRow

Output = Literal["table", "json", "csv", "html"]


def command(
    *,
    names: cluster.Names = None,
    selector: cluster.Selector = None,
    all_namespaces: cluster.AllNamespaces = False,
    since: cluster.Since = None,
    by: Annotated[By, flag("--by", None, "What a row adds up.")] = "step",
    output: Annotated[Output, flag("-o --output", None, "html is one page with charts.")] = "table",
    target: cluster.Target,
) -> None:
    """Show the hours that runs asked for, used and wasted, the worst first. By default, of every run."""
    runs = cluster.distinct_names(names, selector, all_namespaces)
    with target.connect() as client:
        usage = client.usage(runs or None, selector, all_namespaces=all_namespaces, since=since, by=by)
    if not usage.rows:
        where = "" if all_namespaces else f" in namespace {client.namespace}"
        if usage.uncounted_attempts:
            why = "no step has run yet, or they have `measure: false` or are from an older release"
            note(f"the chosen runs{where} have no figures: {why}")
        else:
            note(f"no runs found{where} that have started" + (" and are that recent" if since else ""))
    if output == "json":
        print_documents([usage.as_dict()], output)
    elif output == "csv":
        columns = UsageRow(dict.fromkeys(NAMED_BY[by], "")).as_dict()
        print_csv([*columns], [row.as_dict() for row in usage.rows])
    elif output == "html":
        from pipefit.cli.output.usage_page import usage_page

        sys.stdout.buffer.write(usage_page(usage, datetime.now(UTC), since).encode())
    elif usage.rows:
        from pipefit.cli.output.usage_view import print_usage

        print_usage(usage)
