"""`storage_options`: checking their names, handing them to libraries, and keeping keys secret."""

import difflib
import os
import re
from collections.abc import Mapping
from typing import Any

from fastcv.errors import FastcvError

StorageOptions = Mapping[str, Any]

# Polars passes over a name that it does not know, so a mistyped endpoint would mean the real cloud.
_CLOUD_PREFIX = re.compile(r"^(aws|azure_storage|azure|google)_")
_NAMES = (
    *("access_key_id", "secret_access_key", "session_token", "token", "bearer_token", "profile"),
    *("region", "default_region", "endpoint", "endpoint_url", "endpoint_url_s3", "base_url"),
    *("bucket", "bucket_name", "container_name", "skip_signature", "request_payer", "s3_express"),
    *("virtual_hosted_style_request", "unsigned_payload", "checksum_algorithm", "disable_tagging"),
    *("role_arn", "role_session_name", "web_identity_token_file", "endpoint_url_sts"),
    *("imdsv1_fallback", "metadata_endpoint", "server_side_encryption", "conditional_put"),
    *("account_name", "account_key", "access_key", "master_key", "sas_key", "sas_token"),
    *("client_id", "client_secret", "tenant_id", "authority_id", "authority_host", "object_id"),
    *("msi_endpoint", "msi_resource_id", "identity_endpoint", "federated_token_file"),
    *("use_emulator", "use_azure_cli", "use_fabric_endpoint", "application_credentials"),
    *("service_account", "service_account_key", "service_account_path"),
    *("allow_http", "allow_invalid_certificates", "disable_system_certificates", "user_agent"),
    *("timeout", "connect_timeout", "read_timeout", "default_content_type", "randomize_addresses"),
    *("max_retries", "file_cache_ttl"),
)
_FAMILIES = (
    "retry_",
    "rate_",
    "proxy_",
    "pool_",
    "http1_",
    "http2_",
    "sse_",
    "container_",
    "fabric_",
)
_NUMBERS = ("max_retries", "file_cache_ttl", "retry_", "rate_")  # Polars' own; the rest are text
_SECRET = re.compile("key|secret|token|proxy|service_account")
# By itself, Polars takes up to a minute to give up on a server that is gone.
_PATIENCE = {"max_retries": 4, "connect_timeout": "10s"}
# PyIceberg opens some of a table's files itself, and has its own names.
_ICEBERG_NAMES = {
    "s3": {
        "access_key_id": "s3.access-key-id",
        "secret_access_key": "s3.secret-access-key",
        **dict.fromkeys(("session_token", "token"), "s3.session-token"),
        **dict.fromkeys(("region", "default_region"), "s3.region"),
        **dict.fromkeys(("endpoint", "endpoint_url", "endpoint_url_s3"), "s3.endpoint"),
        "skip_signature": "s3.anonymous",
    },
    "gs": {
        **dict.fromkeys(("token", "bearer_token"), "gcs.oauth2.token"),
        "base_url": "gcs.service.host",
    },
    "az": {
        "account_name": "adls.account-name",
        **dict.fromkeys(("account_key", "access_key", "master_key"), "adls.account-key"),
        **dict.fromkeys(("sas_key", "sas_token"), "adls.sas-token"),
        "tenant_id": "adls.tenant-id",
        "client_id": "adls.client-id",
        "client_secret": "adls.client-secret",
    },
}


def _bare(name: str) -> str:
    return _CLOUD_PREFIX.sub("", name.lower())


def for_polars(options: StorageOptions | None) -> dict[str, Any]:
    """The options, checked, each in the type that Polars wants: a command gives all as text."""
    if not isinstance(options, Mapping | None):
        raise _refusal(f"storage_options must be a dict, not {type(options).__name__}.")
    checked = {str(name).lower(): _value(str(name), v) for name, v in (options or {}).items()}
    over_http = any(
        "endpoint" in name and value.startswith("http://") for name, value in checked.items()
    )
    defaults = {**_PATIENCE, **({"allow_http": "true"} if over_http else {})}
    if any(map(_SECRET.search, checked)):  # otherwise it would keep Polars from looking for keys
        defaults["read_timeout"] = "30s"
    stated = set(map(_bare, checked))
    return {**{name: value for name, value in defaults.items() if name not in stated}, **checked}


def _value(name: str, value: Any) -> Any:
    bare = _bare(name)
    if bare not in _NAMES and not bare.startswith(_FAMILIES):
        # What is no name may be a key that was put in the wrong place.
        shown = repr(name) if re.fullmatch(r"[a-z][a-z3_.-]{1,30}", name) and value else "one"
        close = [known for known in _NAMES if bare in known.split("_")]
        close = difflib.get_close_matches(bare, _NAMES, 1) or close
        hint = f"Is it {close[0]!r}?" if close else "Use the names that Polars does."
        raise _refusal(f"Among the storage_options, {shown} is unknown. {hint}")
    if not isinstance(value, str | int | float) or value == "":
        raise _refusal(f"Among the storage_options, {name!r} needs a value: text or a number.")
    if not bare.startswith(_NUMBERS):
        return str(value).lower() if isinstance(value, bool) else str(value)
    if not re.fullmatch(r"[0-9]{1,15}(\.[0-9]+)?", str(value)):
        raise _refusal(f"Among the storage_options, {name!r} must be a number.")
    return float(value) if "." in str(value) else int(value)


def _refusal(message: str) -> FastcvError:
    return FastcvError(message, options=("storage_options",))


def for_iceberg(options: StorageOptions, cloud: str) -> dict[str, str]:
    names = _ICEBERG_NAMES[cloud]
    return {names[_bare(name)]: value for name, value in options.items() if _bare(name) in names}


def without_secrets(text: str, options: StorageOptions) -> str:
    """A library's words, with no key in them, nor the query of a URL, which may be signed."""
    inherited = {name: v for name, v in os.environ.items() if _CLOUD_PREFIX.match(name.lower())}
    for name, value in {**inherited, **options}.items():
        if value and _SECRET.search(name.lower()):
            text = text.replace(str(value), "***")
    return re.sub(r"(://[^\s?]*)\?\S*", r"\1", text)
