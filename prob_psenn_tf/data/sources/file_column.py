"""Finds a table's header and its column of files, by the images that its cells name."""

import re
from collections.abc import Sequence

from prob_psenn_tf.data.sources import masks, titles
from prob_psenn_tf.data.sources.finder import Finder, is_number, looks_like_a_file
from prob_psenn_tf.data.sources.sheets import Sheet


def with_header(sheet: Sheet, finder: Finder) -> Sheet | None:
    """The header is the last row above the first image. `None` if no cell names an image."""
    if not sheet.lacks_header:
        return sheet
    named = {title: _naming(sheet, title, finder) for title in _textual(sheet)}
    if not any(named.values()):
        return None
    title = max(named, key=lambda t: (any(not is_number(c) for c in named[t] if c), len(named[t])))
    cells = sheet.words(title)
    is_titled = [titles.plain(cell) in titles.FILE | titles.ID for cell in cells]
    rows = (i for i, cell in enumerate(cells) if cell in named[title] and not is_titled[i])
    above = range(first := next(rows, 0))[:50]
    for place in reversed(above):
        if is_titled[place]:
            return sheet.under(place)
    # A row whose file is missing is no header, and nor is a caption, which fills fewer cells.
    form = re.sub(r"\d+", "0", cells[first])
    least = min(2, sum(map(bool, sheet.row(first))))
    headers = [
        place
        for place in above
        if not (looks_like_a_file(cells[place]) or re.sub(r"\d+", "0", cells[place]) == form)
        and not re.search(r"\d{3}|/", cells[place])
        and sum(map(bool, sheet.row(place))) >= least - (not cells[place])
    ]
    fullest = max(reversed(headers), key=lambda i: sum(map(bool, sheet.row(i))), default=None)
    return sheet.under(fullest)


def find(sheet: Sheet, finder: Finder, setting: str | None) -> tuple[str | None, list[str]]:
    """The column of images, if there is one, and the columns of their masks."""
    fitting = [title for title in sheet.titles if sheet.holds_images(title)]
    fitting = fitting or [title for title in _textual(sheet) if _names_images(sheet, title, finder)]
    named = [title for title in fitting if not sheet.holds_images(title)]
    flat = [title for title in named if len(named) > 1 and _are_masks(sheet, title, finder)]
    flat = flat if len(flat) < len(named) else []
    if setting is not None:
        chosen = titles.named(sheet.titles, setting)
        return chosen, [title for title in flat if title != chosen]
    fitting = [title for title in fitting if title not in flat]
    fitting = titles.usual(fitting, titles.FILE) or fitting
    fitting = [t for t in fitting if t not in named or not _are_numbers(sheet.words(t))] or fitting
    if len(fitting) > 1 and not (named and _name_the_same(sheet, fitting, finder)):
        fitting = titles.usual(fitting, titles.ID) or fitting
        if len(fitting) > 1:
            raise titles.undecided(fitting, "file", sheet.name)
    # Of columns that name the same images, the longest cells leave the least to guess.
    longest = sorted(fitting, key=lambda t: t in named and len(max(sheet.words(t), key=len)))
    return longest[-1] if longest else None, flat


def resembling_files(sheet: Sheet) -> str | None:
    """A column that seems meant to name images, though they may not be found."""
    textual = _textual(sheet)
    with_suffix = [t for t in textual if any(map(looks_like_a_file, sheet.words(t)[:50]))]
    return next(iter(with_suffix or titles.usual(textual, titles.FILE)), None)


def _textual(sheet: Sheet) -> list[str]:
    return [t for t in sheet.titles if not (sheet.holds_images(t) or sheet.holds_measures(t))]


def _naming(sheet: Sheet, title: str, finder: Finder) -> set[str]:
    """The different cells that name an image."""
    return set(filter(finder.fitting, set(sheet.words(title))))


def _names_images(sheet: Sheet, title: str, finder: Finder) -> bool:
    """A label or a row's number may be an image's name by chance."""
    cells = list(filter(None, sheet.words(title)))
    if not (naming := _naming(sheet, title, finder)):
        return False
    if any(map(looks_like_a_file, naming)):
        return 2 * sum(looks_like_a_file(cell) or cell in naming for cell in cells) > len(cells)
    is_titled = bool(titles.usual([title], titles.FILE | titles.ID))
    if not _are_numbers(cells):
        return len(naming) > 1 and (
            2 * len(set(cells)) > len(cells) or 2 * len(naming) > len(finder.images)
        )
    return is_titled or (2 * len(set(cells)) > len(cells) and 2 * len(naming) > finder.numbers)


def _are_numbers(cells: Sequence[str]) -> bool:
    return all(map(is_number, filter(None, cells)))


def _are_masks(sheet: Sheet, title: str, finder: Finder) -> bool:
    found = [own[0] for own in map(finder.fitting, sheet.words(title)) if len(own) == 1]
    return masks.are_flat(finder.root, found)


def _name_the_same(sheet: Sheet, columns: Sequence[str], finder: Finder) -> bool:
    for cells in zip(*map(sheet.words, columns), strict=True):
        found = sorted(filter(None, map(finder.fitting, cells)), key=len)
        if any(found[0][0] not in others for others in found[1:] if len(others) < 100):
            return False
    return True
