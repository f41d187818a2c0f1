"""A stream as a posterior and the little more that it needs to carry on where it stopped."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from exactbayes.inference import saving
from exactbayes.inference.posterior import Posterior
from exactbayes.inference.streams.clock import Clock
from exactbayes.inference.streams.stream import Stream
from exactbayes.output.durable import PathLike, locked
from exactbayes.output.plain import from_plain, to_plain

GENERATORS = {name: getattr(np.random, name) for name in ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")}


def save(stream: Stream, path: PathLike, force: bool) -> None:
    with locked(path):  # first, or a thread could write an earlier moment over a later one
        post, rest = frozen(stream)
        saving.save(post, path, force, stream=rest | {name: to_plain(rest[name]) for name in ("arms", "draws")})


def loaded(post: Posterior, section: Mapping[str, Any]) -> Stream:
    return resumed(post, {**section, **{name: from_plain(section[name]) for name in ("arms", "draws")}})


def frozen(stream: Stream) -> tuple[Posterior, dict[str, Any]]:
    with stream._lock:
        return stream.posterior(), {
            "arms": stream.arms,
            "best": stream.best,
            "clock": stream._clock and asdict(stream._clock),
            "generator": json.dumps(stream._rng.bit_generator.state, default=np.ndarray.tolist),
            "draws": [np.array(arm.draws) for arm in stream._arms],
            "ahead": [[arm.ahead, arm.drawn] for arm in stream._arms],
        }


def resumed(post: Posterior, rest: Mapping[str, Any]) -> Stream:
    state = json.loads(rest["generator"])
    generator = GENERATORS[state["bit_generator"]]()
    generator.state = state
    model, data, places = post.model, post.data, []
    if data.groups is not None:
        places = [data.groups.index(label) for label in rest["arms"]]
        model = model.replace(prior=model.prior[places]) if model.prior.batch_shape else model
    stream = Stream(model, rest["arms"], None, np.random.Generator(generator), rest["best"])
    stream._clock = rest["clock"] and Clock(**rest["clock"])
    stream._used, stream._skipped, stream._notes = data.used or 0, data.skipped, data.notes
    stream._origins, stream._reading = data.origins, post.reading
    stream._names = () if data.groups is None else data.groups.names
    for at, arm in enumerate(stream._arms):
        arm.start(data.stats if data.groups is None else data.stats[places[at]])
        arm.draws += rest["draws"][at].tolist()
        (arm.ahead, arm.drawn), arm.time = rest["ahead"][at], rest["clock"] and rest["clock"]["now"]
    return stream
