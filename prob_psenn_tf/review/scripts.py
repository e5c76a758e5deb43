"""Puts the page's ES modules inside the page, so that it is one file and needs no bundler."""

import base64
import hashlib
import re
from importlib import resources

_RELATIVE_IMPORT = re.compile(r'\b(from|import) "\./')


def import_map() -> dict[str, dict[str, str]]:
    """Maps the name of each script in web/ to a data: URL that holds it."""
    files = resources.files(__package__).joinpath("web").iterdir()
    return {
        "imports": {
            file.name: _data_url(file.name, file.read_text(encoding="utf-8"))
            for file in sorted(files, key=lambda file: file.name)
            if file.name.endswith(".js")
        }
    }


def nonce(content: str) -> str:
    """The token without which the page's Content-Security-Policy runs no script.

    A module's imports inherit it, so the policy need allow neither inline scripts nor data: URLs.
    It is a hash of the content: no name in the content can hold it, and equal reviews stay equal.
    """
    return hashlib.sha256(content.encode()).hexdigest()


def _data_url(name: str, source: str) -> str:
    # Nothing is relative to a data: URL, so "./marks.js" becomes the import map's "marks.js".
    source = _RELATIVE_IMPORT.sub(r'\1 "', source)
    source += f"//# sourceURL={name}\n"  # Names the file in stack traces and debuggers.
    return f"data:text/javascript;base64,{base64.b64encode(source.encode()).decode()}"
