"""Finds a column by its title. Usual titles only settle what the cells leave open."""

import re
from collections.abc import Sequence

from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import some_of

FILE = {"file", "filename", "filepath", "path", "img", "photo"}
FILE |= {"image", "imagename", "imagefile", "imagepath", "imageid"}
ID = {"id", "name"}
LABEL = {"label", "labelname", "class", "classname", "category", "target", "y"}
LABEL |= {"species", "breed", "diagnosis"}
GROUP = {"group", "patient", "subject", "video"}
GROUP |= {"groupid", "patientid", "subjectid", "videoid", "lesionid"}
SPLIT = {"split", "set", "subset", "partition", "dataset"}


def plain(title: object) -> str:
    """So that "File name", "file_name" and "FileName" are one."""
    return re.sub(r"""#\d+$|[\s_.()'"-]+""", "", str(title)).casefold()


def usual(titles: Sequence[str], kind: set[str]) -> list[str]:
    """`y` beside `x` is a coordinate, and no label."""
    names = list(map(plain, titles))
    kind = kind - {"y"} if "x" in names else kind
    return [title for title, name in zip(titles, names, strict=True) if name in kind]


def named(titles: Sequence[str], setting: str) -> str | None:
    """The column that a setting names, if the table has it."""
    if setting in titles:
        return setting
    return next((title for title in titles if plain(title) == plain(setting)), None)


def no_such_column(titles: Sequence[str], setting: str, flag: str) -> InputError:
    return InputError(f"No column is {setting!r}. Name one of {some_of(titles)} with `{flag}`.")


def undecided(titles: Sequence[str], role: str, table: str) -> InputError:
    flags = " or ".join(f'`{role}_column="{title}"`' for title in titles)
    return InputError(f"Several columns of {table} may hold the {role}s. Pass {flags}.")
