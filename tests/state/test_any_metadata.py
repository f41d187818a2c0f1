"""A state whose checksum is right but whose document is nonsense opens, or is refused in our own words."""

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import exactbayes as xb
from exactbayes.output import state_file

WORDS = st.sampled_from(["Beta", "Density", "binomial", "normal", "os.system", "a", "parameters", "components"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-3, 3) | st.floats(-1e300, 1e300) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)


def places(node):
    """Every container in a document, with each of its keys."""
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@settings(
    derandomize=True, max_examples=120, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(st.data())
def test_any_change_to_the_document(tmp_path, data):
    sound, changed = tmp_path / "sound.parquet", tmp_path / "changed.parquet"
    model = xb.BinomialModel(xb.Mixture([xb.Beta(2, 3), xb.Discrete({0.5: 1})]))
    if not sound.exists():
        model.update(successes=[1, 2], trials=4, by=["a", "b"]).save(sound)
    document, columns, _ = state_file.read(sound)
    spots = list(places(document))
    node, key = spots[data.draw(st.integers(0, len(spots) - 1))]
    node[key] = data.draw(JSON)
    state_file.write(changed, document, columns)
    try:
        post = xb.load(changed)
    except xb.ExactBayesError:
        return
    assert post.n.tolist() == [4, 4]
