from hypothesis import given
from hypothesis import strategies as st

from seawall.kube.selectors import Selector, SelectorIndex

NAMES, VALUES = st.sampled_from(["app", "tier", "example.com/track"]), st.sampled_from(["a", "b", "c-1.x"])
LABELS = st.dictionaries(NAMES, VALUES)
TERMS = st.fixed_dictionaries({"key": NAMES, "operator": st.sampled_from(["Exists", "DoesNotExist"])}) | (
    st.fixed_dictionaries(
        {"key": NAMES, "operator": st.sampled_from(["In", "NotIn"]), "values": st.lists(VALUES, min_size=1)}
    )
)
SELECTORS = st.fixed_dictionaries({"matchLabels": LABELS, "matchExpressions": st.lists(TERMS, max_size=2)})


def matches(selector, labels):
    def met(term):
        present, listed = term["key"] in labels, labels.get(term["key"]) in term.get("values", ())
        return {"In": listed, "NotIn": not listed, "Exists": present, "DoesNotExist": not present}[term["operator"]]

    return selector["matchLabels"].items() <= labels.items() and all(map(met, selector["matchExpressions"]))


@given(st.lists(SELECTORS, min_size=1, max_size=8), LABELS)
def test_the_index_finds_exactly_the_selectors_that_match(selectors, labels):
    index = SelectorIndex()
    for number, selector in enumerate(selectors):
        index.set(number, "shop", Selector.from_object(selector))
    index.remove(0)

    expected = {number for number, selector in enumerate(selectors) if number and matches(selector, labels)}
    assert set(index.matching("shop", labels)) == expected
    assert index.matching("elsewhere", labels) == ()


@given(SELECTORS)
def test_a_selector_survives_being_written_as_text(given_selector):
    selector = Selector.from_object(given_selector)
    assert Selector.from_text(str(selector)) == selector
