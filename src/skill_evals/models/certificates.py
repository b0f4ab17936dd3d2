"""Trust in a company's own certificate authority."""

import ssl
from collections.abc import Mapping
from typing import Any

from requests.adapters import HTTPAdapter

from skill_evals.settings.providers import CA_VARIABLE


class TrustingAdapter(HTTPAdapter):
    """An adapter that trusts the certificates in SSL_CERT_FILE, to which `requests` adds the public ones."""

    def __init__(self, environ: Mapping[str, str], connections: int) -> None:
        super().__init__(pool_maxsize=connections)
        self._context: ssl.SSLContext | None = None
        # What to do about a certificate that is not trusted.
        self.advice = f"For a private certificate authority, set {CA_VARIABLE} to its PEM file"
        if file := environ.get(CA_VARIABLE):
            self._trust(file)

    def _trust(self, file: str) -> None:
        """Trust the file. A bad one is no error yet, as the action inherits the host's paths and may need none."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        # The file may hold an issuing authority without its root.
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        try:
            context.load_verify_locations(file)
        except ssl.SSLError:
            self.advice = f"{CA_VARIABLE} names {file}, which holds no certificate in PEM form"
        except OSError as error:
            self.advice = f"{CA_VARIABLE} names {file}, which cannot be read ({error.strerror})"
        else:
            self._context = context
            self.advice = f"Check `base-url`, and that {CA_VARIABLE} holds the authority that signed it"

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        if self._context:
            pool["ssl_context"] = self._context
        return host, pool
