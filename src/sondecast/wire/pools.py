"""Connect to a host, directly or through a proxy, and say what to do if that is refused."""

import ipaddress
import os
import ssl
from functools import cache
from typing import Any
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

import certifi
import urllib3
from urllib3 import HTTPConnectionPool, exceptions
from urllib3.util import Url, parse_url

from sondecast.errors import InputError, plain_address
from sondecast.wire.errors import (
    FetchError,
    ProxyRefusedError,
    TlsError,
    TransientError,
)
from sondecast.wire.watchdog import WatchedConnection, WatchedTlsConnection

# OpenSSL's X509_V_ERR numbers.
_NOT_YET_VALID, _EXPIRED, _OTHER_NAME, _OTHER_ADDRESS = 9, 10, 62, 64
_HOPELESS = ("WRONG_VERSION", "RECORD_LAYER", "PROTOCOL", "HANDSHAKE_FAILURE", "NO_SHARED")


def proxy_error(status: int, host: str) -> FetchError:
    if status >= 500:
        return TransientError(f"the proxy could not reach {host} (HTTP {status})")
    if status == 407:
        advice = "give its user and password, as in HTTPS_PROXY=http://user:password@proxy:3128"
    else:
        advice = "have that host allowed there, or list it in NO_PROXY"
    return ProxyRefusedError(f"the proxy refuses to connect to {host} (HTTP {status}); {advice}")


def open_pool(address: str, **options: Any) -> HTTPConnectionPool:
    """Return a pool of connections to a host, direct or through the environment's proxy."""
    target = parse_url(address)
    proxy = _proxy_for(target)
    if "https" in (target.scheme, proxy and proxy.scheme):
        options["ssl_context"] = _trusting(*map(os.environ.get, ("SSL_CERT_FILE", "SSL_CERT_DIR")))
    if proxy:
        login = proxy.auth and unquote(proxy.auth)
        manager: urllib3.PoolManager = urllib3.ProxyManager(
            proxy._replace(auth=None).url,
            proxy_headers=urllib3.make_headers(proxy_basic_auth=login),
            proxy_ssl_context=options["ssl_context"] if proxy.scheme == "https" else None,
            **options,
        )
    else:
        manager = urllib3.PoolManager(**options)
    pool = manager.connection_from_url(address)
    pool.ConnectionCls = WatchedTlsConnection if pool.scheme == "https" else WatchedConnection
    return pool


def _proxy_for(target: Url) -> Url | None:
    """Return the environment's proxy for an address, if it has one.

    Plain HTTP to this machine never takes one, so the demo and a local cache work behind a proxy.
    """
    scheme = target.scheme or "http"
    if not (address := getproxies().get(scheme)) or proxy_bypass(target.netloc or ""):
        return None
    if scheme == "http" and is_loopback(target.host or ""):
        return None
    try:
        proxy = parse_url(address if "://" in address else f"http://{address}")
    except exceptions.LocationParseError:
        proxy = Url()
    if not (proxy.host and proxy.scheme in ("http", "https")):
        raise InputError(
            f"{scheme.upper()}_PROXY is {plain_address(address)}, which is not an HTTP proxy "
            "like http://proxy:3128; write a password's special characters like %40"
        )
    return proxy


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


@cache
def _trusting(*_settings: str | None) -> ssl.SSLContext:
    """Return a TLS context that trusts the system's authorities and Mozilla's.

    The system's may include an employer's, or be none. The arguments are only the cache's key.
    """
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


def tls_failure(error: object, host: str) -> FetchError:
    """Return the error for a TLS failure. Only a handshake that was cut off is worth another."""
    if isinstance(error, ssl.SSLCertVerificationError):
        if error.verify_code in (_NOT_YET_VALID, _EXPIRED):
            advice = "check this machine's date; if that is right, the host must renew it"
        elif error.verify_code in (_OTHER_NAME, _OTHER_ADDRESS):
            advice = "check the address, and whether this network asks you to sign in"
        else:
            advice = (
                "if a proxy or a virus scanner inspects your traffic, set SSL_CERT_FILE to its "
                "certificate; otherwise upgrade the package certifi"
            )
        reason = error.verify_message.rstrip(".")
        return TlsError(f"the certificate of {host} is not trusted ({reason}); {advice}")
    reason = getattr(error, "reason", None) or str(error)
    if any(sign in reason for sign in _HOPELESS):
        return TlsError(
            f"{host} does not speak TLS as we do ({reason.lower().replace('_', ' ')}); "
            "check the address's scheme and port"
        )
    return TransientError(f"the secure connection failed: {error}")
