"""Which proxy leads to a server, by kubectl's rules. Those of urllib and requests differ from Go's."""

import re
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit

from pipefit.kube.errors import LoginError


def choose_proxy(server: str, proxy_url: str | None, environment: Mapping[str, str]) -> str | None:
    """The kubeconfig's `proxy-url` holds even for loopback, and whatever NO_PROXY says."""
    url = urlsplit(server)
    host, port = url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
    variable = f"{url.scheme.upper()}_PROXY"
    ambient, exempt = (environment.get(n) or environment.get(n.lower(), "") for n in (variable, "NO_PROXY"))
    entries = ["127.0.0.0/8", "::1", *exempt.lower().split(",")]
    direct = host == "localhost" or any(_covers(entry.strip(), host, port) for entry in entries)
    if not (proxy := proxy_url or ("" if direct else ambient)):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if (scheme := urlsplit(proxy).scheme) not in ("http", "https"):
        field, other_fix = ("proxy-url", "") if proxy_url else (variable, f", or add {host} to NO_PROXY")
        raise LoginError(f"{field}: a {scheme} proxy is not supported; use an http or https one{other_fix}")
    return proxy


def _covers(entry: str, host: str, port: int) -> bool:
    if with_port := re.fullmatch(r"(\[.*\]|[^:]*):(\d+)", entry):
        return int(with_port[2]) == port and _covers(with_port[1].strip("[]"), host, port)
    with suppress(ValueError):
        address = ip_address(host)
        with suppress(ValueError):
            return address in ip_network(entry, strict=False)
        return entry == "*"
    # A domain covers itself and its subdomains. After `.` or `*.` it covers only its subdomains.
    return entry in ("*", host) or host.endswith("." + re.sub(r"^\*?\.", "", entry or "/"))
