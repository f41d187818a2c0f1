"""Open saved states, and add to them. The code that reads and writes them is imported on use."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from exactbayes.inference.posterior import Posterior

if TYPE_CHECKING:
    from exactbayes.output.durable import PathLike


def load(path: PathLike) -> Any:
    """The posterior or the stream that was saved at `path`. Loading runs no code from the file."""
    from exactbayes.inference import saving
    from exactbayes.inference.streams import stored

    post, document = saving.load(path)
    return stored.loaded(post, document["stream"]) if "stream" in document else post


def update_saved(path: PathLike, data: Any = None, **inputs: Any) -> Posterior:
    """Add data, given as to `Posterior.update`, to the state at `path`. Writers take turns, so all of them count."""
    from exactbayes.inference import saving

    return saving.change(path, lambda post: post.update(data, **inputs))
