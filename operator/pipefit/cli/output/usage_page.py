"""Usage as one HTML page that needs no script and no network, so that it can be mailed.

The page is built as a tree and serialised once, so a name can only ever be text. Its charts are CSS.
"""

from collections.abc import Iterator
from datetime import datetime
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from pipefit.cli.output import usage_text as words
from pipefit.cli.terminal import printable
from pipefit.client.reports.usage import HourSums, Usage, UsageRow

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_CLASSES = ("used", "wasted", "unmeasured")
_TITLES = {"cpu": "CPU", "memory": "Memory", "gpu": "GPU"}
_METHOD = (
    "Hours are an amount times how long a step ran. The use is the mean for CPU, the peak for memory, and "
    "the mean utilisation for GPUs. A try that ran out of memory is all wasted. A dash is unknown, not zero."
)


def usage_page(usage: Usage, now: datetime, since: datetime | None) -> str:
    style = Element("style")
    style.text = files(__package__).joinpath("usage_page.css").read_text()
    head = _tag(
        "head",
        Element("meta", charset="utf-8"),
        Element("meta", {"http-equiv": "Content-Security-Policy", "content": _POLICY}),
        Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", f"Usage of {words.scope(usage)}"),
        style,
    )
    period = f"from {since:%Y-%m-%d %H:%M} to" if since else "as of"
    body = _tag(
        "body",
        _tag("h1", "Asked for, used and wasted"),
        _tag("p", f"{words.scope(usage)}, {period} {now:%Y-%m-%d %H:%M %Z}", css="quiet"),
        _tag("div", *_cards(usage.total), css="cards"),
        *_section("Idle GPUs", [*words.idle_gpus(usage)], "idle"),
        *_ranking(usage),
        *_section("What is missing", [*words.gaps(usage)]),
        _tag("p", _METHOD, " ", words.PEAK_LEGEND if usage.by == "step" else "", css="quiet"),
    )
    return f"<!DOCTYPE html>\n{tostring(_tag('html', head, body, lang='en'), 'unicode', method='html')}\n"


def _cards(total: UsageRow) -> Iterator[Element]:
    def card(title: str, share: float | None, text: str, *chart: Element) -> Element:
        headline = _tag("p", _tag("strong", words.percent(share)), " wasted")
        return _tag("section", _tag("h2", title), headline, *chart, _tag("p", text, css="quiet"))

    for resource, sums in words.known_hours(total).items():
        text = f"{words.UNITS[resource]}: {_figures(sums)}"
        yield card(_TITLES[resource], sums.wasted_share, text, _bar(sums))
    if total.cost is not None:
        text = f"{words.money(total.wasted_cost)} wasted of {words.money(total.cost)}"
        yield card("Cost", words.cost_share(total), text)


def _ranking(usage: Usage) -> Iterator[Element]:
    if not usage.rows:
        return
    shared, resources = words.shared_names(usage), words.known_hours(usage.total)
    longest = {name: max(row.hours[name].requested or 0 for row in usage.rows) for name in resources}
    is_priced, has_peak = usage.total.cost is not None, usage.by == "step"

    def cells(row: UsageRow) -> Iterator[Element]:
        *within, own = (value for name, value in row.names.items() if name not in shared)
        yield _tag("th", own, _tag("small", ": ".join(within)), scope="row")
        for name in resources:
            sums = row.hours[name]
            known = name in words.known_hours(row)
            yield _tag("td", *([_bar(sums, longest[name]), _tag("small", _figures(sums))] if known else "-"))
        if has_peak:
            yield _tag("td", words.peak(row), css="figure")
        if is_priced:
            yield from (_tag("td", words.money(cost), css="figure") for cost in (row.cost, row.wasted_cost))

    headers = [usage.by.title(), *(words.UNITS[name] for name in resources)]
    figures = ["Peak memory"] * has_peak + ["Cost", "Wasted cost"] * is_priced
    header = _tag("tr", *(_tag("th", h) for h in headers), *(_tag("th", h, css="figure") for h in figures))
    rows = _tag("tbody", *(_tag("tr", *cells(row)) for row in usage.rows))
    keys = (_tag("span", _tag("i", css=css), part) for css, part in zip(_CLASSES, words.PARTS, strict=True))
    yield _tag("h2", f"By {usage.by}, the most wasteful first")
    yield _tag("p", *keys, "The bars of a column share one scale.", css="legend quiet")
    yield _tag("div", _tag("table", _tag("thead", header), rows), css="scrolls")


def _figures(sums: HourSums) -> str:
    asked, used, wasted = map(words.number, (sums.requested, sums.used, sums.wasted))
    return f"{asked} asked, {used} used, {wasted} wasted"


def _bar(sums: HourSums, longest: float | None = None) -> Element:
    scale = longest or sums.requested or 1
    parts = zip(_CLASSES, words.parts(sums), strict=True)
    return _tag(
        "div", *(_tag("i", css=css, style=f"width:{n / scale:.2%}") for css, n in parts if n), css="bar"
    )


def _section(title: str, lines: list[str], css: str = "") -> list[Element]:
    return [_tag("h2", title), _tag("ul", *(_tag("li", line) for line in lines), css=css)] if lines else []


def _tag(name: str, *content: Element | str, css: str = "", **attributes: str) -> Element:
    element = Element(name, attributes | ({"class": css} if css else {}))
    for part in content:
        if isinstance(part, Element):
            element.append(part)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + printable(part)
        else:
            element.text = (element.text or "") + printable(part)
    return element
