"""A posterior as the document and the columns of a saved state, and back."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from exactbayes.errors import DataError, UsageError
from exactbayes.inference.model import Model
from exactbayes.inference.posterior import Posterior
from exactbayes.numerics.elementwise import real
from exactbayes.output import state_file
from exactbayes.output.durable import PathLike, locked, resolved
from exactbayes.output.plain import from_plain, to_plain
from exactbayes.output.state_file import Columns, Contents
from exactbayes.sources import Origin, Reduction
from exactbayes.sources.origins import End
from exactbayes.statistics import Groups, Stats
from exactbayes.statistics.stats import map_leaves


class Seen(NamedTuple):
    checksum: str
    was_empty: bool  # what grows from a state with no data has no origin in common


_loaded: dict[Path, Seen] = {}  # each state that was loaded here, as this process last saw it


def save(post: Posterior, path: PathLike, force: bool, **sections: Any) -> None:
    """`sections` are further entries of the document."""
    try:
        if type(post) is not Posterior:
            post, sections["derived"] = _recipe(post)
        document, columns = _document(post) | sections, _columns(post.data)
        with locked(path):
            if not force:
                _require_no_loss(post, path)
            checksum = state_file.write(path, document, columns)
            if resolved(path) in _loaded:
                _loaded[resolved(path)] = Seen(checksum, not post.traced.origins)
    except (UsageError, UnicodeError, TypeError) as error:
        raise UsageError(f"cannot save {path}: {error}") from error


def load(path: PathLike) -> tuple[Posterior, Mapping[str, Any]]:
    """The posterior in a state, and the state's whole document."""
    contents = state_file.read(path)
    with state_file.explaining_damage(path):
        post = _posterior(contents, path)
        if derived := contents.document.get("derived"):
            post = _kinds()[derived["kind"]](post, *from_plain(derived["arguments"]))
    _loaded[resolved(path)] = Seen(contents.checksum, not post.data.origins)
    return post, contents.document


def change(path: PathLike, how: Callable[[Posterior], Posterior]) -> Posterior:
    """Replace a saved posterior with what `how` makes of it, while other writers wait."""
    state_file.read(path, with_columns=False)  # so that no lock is left beside what is not a state
    with locked(path):
        post, document = load(path)
        if "stream" in document:
            raise UsageError(f"{path} holds a stream: load it, and add to it with observe()")
        save(post := how(post), path, force=True)
    return post


def _require_no_loss(post: Posterior, path: PathLike) -> None:
    target = resolved(path)
    if any(origin.name == str(target) for origin in post.traced.origins):
        raise DataError(f"{path} holds data that this posterior was read from; save it under another name")
    if target not in _loaded:
        return
    try:
        there = state_file.read(path, with_columns=False)
    except DataError:
        return
    theirs = {origin["digest"] for origin in there.document["inputs"]}
    is_kin = _loaded[target].was_empty or any(origin.digest in theirs for origin in post.traced.origins)
    if is_kin and there.checksum != _loaded[target].checksum:
        raise DataError(
            f"{path} has been updated since it was loaded, and saving would lose that update. Add data with"
            " update_saved(), which lets writers take turns, or replace the file with force=True"
        )


def _recipe(derived: Posterior) -> tuple[Posterior, dict[str, Any]]:
    """A kind of posterior with more to it is stored as it pickles: a plain one, and what else it is made from."""
    kind, (plain, *arguments) = derived.__reduce__()
    if _kinds().get(kind.__name__) is not type(derived) or type(plain) is not Posterior:
        raise UsageError(f"a {type(derived).__name__} cannot be stored; save the posterior that it was made from")
    return plain, {"kind": kind.__name__, "arguments": to_plain(arguments)}


def _kinds() -> dict[str, Any]:
    import_module("exactbayes.analysis")  # it defines the learned kinds, and loads only on use
    return {kind.__name__: kind for kind in Posterior.__subclasses__() if kind.__module__.startswith("exactbayes.")}


def _document(post: Posterior) -> dict[str, Any]:
    data = post.data
    return {
        **_model_document(post.model),
        "reading": {name: to_plain(value) for name, value in post.reading.items()},
        "groups": None if data.groups is None else len(data.groups.names),
        "each_row": data.groups is not None and data.groups.each_row,
        "rows": {"used": to_plain(data.used), "skipped": to_plain(data.skipped)},
        "notes": data.notes,
        "inputs": [x._asdict() | {"ends": [end._asdict() for end in x.ends]} for x in post.traced.origins],
    }


def _model_document(model: Model[Any]) -> dict[str, Any]:
    try:
        prior = to_plain(model.prior)
    except UsageError:
        raise UsageError(
            f"the prior {model.prior!r} holds code or earlier data, and a state holds neither. Save"
            " post.with_prior(None), and give the prior again with with_prior() after loading"
        ) from None
    constants = {name: to_plain(value) for name, value in model.settings.items()}
    document = {"model": model.name, "constants": constants, "prior": prior}
    if type(again := _model(document)) is not type(model) or again != model:
        raise UsageError(f"a {type(model).__name__} would be loaded as {again!r}; give the class its own name")
    return document


def _model(document: Mapping[str, Any]) -> Model[Any]:
    constants = {name: from_plain(value) for name, value in document["constants"].items()}
    return Model.catalogue[document["model"]](**constants, prior=from_plain(document["prior"]))


def _columns(data: Reduction) -> Columns:
    """The labels, then the statistics: one row for each group."""
    leaves = data.stats.leaves()
    if data.groups is None:
        return [(name, np.asarray(leaf, dtype=np.float64)[None]) for name, leaf in leaves.items()]
    size = len(data.groups)
    stats = ((name, np.broadcast_to(leaf, (size, *np.shape(leaf)[1:]))) for name, leaf in leaves.items())
    return [*zip(data.groups.names, data.groups.columns, strict=True), *stats]


def _posterior(contents: Contents, path: PathLike) -> Posterior:
    document, columns, _ = contents
    if document["model"] not in Model.catalogue:
        raise DataError(
            f"{path} is a state of the {document['model']!r} model, which is not known here; upgrade exactbayes,"
            " or import the code that defines it"
        )
    model, groups, labelled = _model(document), None, document["groups"] or 0
    leaves = dict(columns[labelled:])
    if labelled:
        names, labels = zip(*columns[:labelled], strict=True)
        groups = Groups(names, labels, document["each_row"])
    else:
        leaves = {name: real(values[0]) for name, values in leaves.items()}
    rows, origins = document["rows"], tuple(map(_origin, document["inputs"]))
    data = Reduction(_stats(model, leaves), groups, rows["used"], rows["skipped"], tuple(document["notes"]), origins)
    return Posterior(model, data, {name: from_plain(value) for name, value in document["reading"].items()})


def _origin(entry: dict[str, Any]) -> Origin:
    return Origin(**entry)._replace(ends=[End(**end) for end in entry["ends"]])


def _stats(model: Model[Any], leaves: Mapping[str, Any]) -> Stats:
    """The leaves in the layout of the model's own statistics, so that the file need name no class."""
    layout = model.update().stats
    ordered = (leaves[name] for name in layout.leaves())
    return map_leaves(lambda _: next(ordered), layout)
