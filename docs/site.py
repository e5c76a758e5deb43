"""A MkDocs hook. It lays the site out as the repository is, so that one link works in both."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """The theme's files, the pages, and whatever else those link to."""
    pages = {*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")}
    linked = {
        (page.parent / target).resolve()
        for page in pages
        for target in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text(encoding="utf-8"))
    }
    own = (path.relative_to(ROOT).as_posix() for path in sorted(pages | linked) if path.is_file())
    theme = [file for file in files if file.src_dir != config.docs_dir]
    return Files([*theme, *(File(name, str(ROOT), config.site_dir, False) for name in own)])
