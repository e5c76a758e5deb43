"""Downloads a benchmark's files into a folder of its own in the cache."""

import gzip
import hashlib
import http.client
import os
import urllib.request
import zlib
from pathlib import Path

from prob_psenn_tf import files, progress
from prob_psenn_tf.data.storage import cache

PATIENCE_SECONDS = 15.0


def fetched(dataset: str, host: str, name: str, checksum: str) -> Path:
    """Returns a file whose content has the SHA-256 `checksum`, or raises `ConnectionError`.

    A .gz is judged by what it unpacks to, as mirrors compress anew. Two processes may both fetch a
    file: each puts a whole one in place.
    """
    path = cache.folder() / "datasets" / dataset / name
    if path.is_file() and _checksum(name, path.read_bytes()) == checksum:
        return path
    mirror = os.environ.get("PROB_PSENN_MIRROR")
    url = f"{mirror.rstrip('/')}/{dataset}/{name}" if mirror else host + name
    if _checksum(name, content := _get(url)) != checksum:
        raise ConnectionError(f"{url} arrived damaged")
    with files.replacing(path, force=True) as new:
        new.write_bytes(content)
    return path


def _get(url: str) -> bytes:
    content = bytearray()
    try:
        request = urllib.request.Request(url, headers={"User-Agent": "prob-psenn-tf"})
        with (
            urllib.request.urlopen(request, timeout=PATIENCE_SECONDS) as response,
            progress.bar(int(response.headers["Content-Length"] or 0), url, "B") as bar,
        ):
            while part := response.read(2**16):
                content += part
                bar.update(len(part))
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise ConnectionError(f"{url}: {error}") from None
    return bytes(content)


def _checksum(name: str, content: bytes) -> str | None:
    try:
        return hashlib.sha256(
            gzip.decompress(content) if name.endswith(".gz") else content
        ).hexdigest()
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return None
