"""Object stores, reached through Polars: which URLs mean one, what it holds, and how it fails."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl

from fastcv.errors import FastcvError
from fastcv.io.storage_options import StorageOptions, for_polars, without_secrets

_CLOUDS = {
    **dict.fromkeys(("s3", "s3a"), "s3"),
    **dict.fromkeys(("gs", "gcs"), "gs"),
    **dict.fromkeys(("az", "azure", "abfs", "abfss"), "az"),
}
# For each page of a listing. As listing comes first, a silent server shows soon.
_LISTING_PATIENCE = {"timeout": "15s", "retry_timeout_ms": 10_000}
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")
_HOLDS_KEY = re.compile(r"://[^/]*:.*@|\?(.*&)?[\w-]+=")
# What a library's words show: the kind of our error, the cause, and the fix. The first fit counts.
_FAILURES = {
    r"\b40[13] [A-Z]|ACCESS_DENIED|lacked (the necessary|valid)": (
        "refused",
        "the server refused the keys",
        "Check them, and what they are allowed to do, in storage_options= or the environment.",
    ),
    r"\b404 [A-Z]|Object at location .* not found|Path does not exist": (
        "not_found",
        "the object or its bucket does not exist",
        "Check the URL.",
    ),
    r"(?i)credential|/latest/api/token|token request": (
        "refused",
        "no usable keys were found",
        "Give them in storage_options= or the environment.",
    ),
    r"(?i)\b30[17] [A-Z]|redirect|AuthorizationHeaderMalformed": (
        "refused",
        "the bucket is in another region",
        "Name its region in storage_options=.",
    ),
    r"(?i)HTTP error|error sending request|NETWORK_CONNECTION|timed out|\b(5\d\d|429) [A-Z]": (
        "unreachable",
        "the server did not answer, or broke off",
        "Try again, and check any endpoint in storage_options=.",
    ),
}


def is_url(source: Any) -> bool:
    return isinstance(source, str) and _SCHEME.match(source) is not None


def has_url(source: Any) -> bool:
    return any(map(is_url, source if isinstance(source, list | tuple) else [source]))


def cloud_of(url: str) -> str:
    """One of s3, gs and az. A URL that is refused is not repeated, as it may hold a key."""
    scheme = url.partition("://")[0]
    if scheme not in _CLOUDS:
        raise FastcvError(
            f"The URLs that fastcv takes start with s3://, gs:// or az://, not {scheme}://. "
            "Give a local path, or read the data with Polars and pass the frame."
        )
    if _HOLDS_KEY.search(url):
        raise FastcvError(
            "The URL holds a key or a query. Take it out, and give keys in storage_options=.",
            options=("storage_options",),
        )
    return _CLOUDS[scheme]


def refuse_unused(options: object, *places: Any) -> None:
    if options is not None and not any(map(has_url, places)):
        raise FastcvError(
            "storage_options= would be ignored: nothing that this call reads or writes is a URL. "
            "Leave it out, or give it to the Panel or verb that gets the URL.",
            kind="unused_option",
            options=("storage_options",),
        )


class ObjectStore:
    """The bucket of a URL, with the options that open it. It lists each folder only once."""

    def __init__(self, url: str, options: StorageOptions | None) -> None:
        self.cloud, self.options = cloud_of(url), for_polars(options)
        self.refusal: FastcvError | None = None  # of a listing
        self._listed: list[str] = []
        self._children: dict[str, set[str]] = {}

    def names(self, folder: str) -> list[str]:
        """What lies directly in a folder, but for empty objects, which Polars does not list."""
        if not any(f"{folder}/".startswith(f"{top}/") for top in self._listed):
            for url in self._objects_under(folder):
                while url != folder:
                    url, _, name = url.rpartition("/")
                    self._children.setdefault(url, set()).add(name)
            self._listed.append(folder)
        return sorted(self._children.get(folder, ()))

    def _objects_under(self, folder: str) -> list[str]:
        from polars.io._expand_paths import _expand_paths

        pattern = re.sub(r"[][?]", "*", folder) + "/**/*"  # Polars' patterns have no escapes
        options = {**_LISTING_PATIENCE, **self.options}
        try:
            with self.failures("list", folder):
                found = _expand_paths(pattern, storage_options=options).collect()
        except FastcvError as error:
            if error.kind != "refused":
                raise
            self.refusal = error
            return []  # the keys may be good for reading an object, and no more
        return [url for url in found["path"] if url.startswith(f"{folder}/")]

    def is_folder(self, url: str) -> bool:
        return bool(self.names(url))

    @contextmanager
    def failures(self, verb: str, url: str) -> Iterator[None]:
        """One short error, without the library's own, which may repeat what it was sent."""
        try:
            yield
        except (FastcvError, MemoryError, Warning):
            raise
        except (Exception, pl.exceptions.PanicException) as error:
            words = str(error)
            error.args = ()  # for tools that show even a suppressed context
            raise self._failure(f"Cannot {verb} {url}", words.replace(url, "")) from None

    def _failure(self, opening: str, words: str) -> FastcvError:
        for sign, (kind, cause, fix) in _FAILURES.items():
            if re.search(sign, words):
                options = () if kind == "not_found" else ("storage_options",)
                return FastcvError(f"{opening}: {cause}. {fix}", kind=kind, options=options)
        words = without_secrets(words, self.options)
        reason = re.split("[\n<]", words.strip())[0][:200].rstrip(". :")
        return FastcvError(f"{opening}: {reason}.", kind="damaged_file")
