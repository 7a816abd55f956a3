"""All that a request needs to reach one API server, whichever transport sends it."""

import ssl
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, eq=False)
class Credentials:
    server: str
    namespace: str
    tls: ssl.SSLContext
    authorization: str | None = field(repr=False)
    # For how long they may be used before they are read again.
    seconds: float = 60
    tls_server_name: str | None = None
    proxy: str | None = field(default=None, repr=False)


def trusting(authority: str | Path | None) -> ssl.SSLContext:
    tls = ssl.create_default_context(cafile=authority)
    # Python 3.13 turned this on, and many clusters' authorities lack the extensions that it demands.
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return tls
