import numpy as np
import plotly.graph_objects as go
import pytest

import goeswith as gw
from goeswith._report.figures.arrange import arrange, frame_for
from goeswith._report.figures.style import labels
from goeswith._report.figures.traffic import page_map


def test_the_map_gives_each_group_its_own_mark(sessions):
    nodes = gw.plot(sessions).data[-1]
    names = [text.removeprefix("<b>").partition("</b>")[0] for text in nodes.hovertext]
    marks = dict(zip(names, zip(nodes.marker.color, nodes.marker.symbol, strict=True), strict=True))
    per_group = [{marks[page] for page in pages} for pages in sessions.groups()["pages"]]
    assert {len(own) for own in per_group} == {1}
    assert len(set.union(*per_group)) == len(per_group)


def test_findings_are_mapped_even_without_a_group(sessions):
    figure = page_map(sessions.together().head(1), sessions.groups().clear(), sessions.pages, 900)
    assert len(figure["layout"]["annotations"]) == 2


def test_flows_and_visits_hold_the_tables_counts(sessions):
    flows = gw.plot(sessions, "flows").data[0]
    source, target, count = sessions.transitions().row(0)[:3]
    ends = [flows.node.label[side[0]] for side in (flows.link.source, flows.link.target)]
    assert (*ends, flows.link.value[0]) == (source, target, count)
    hours = sessions.to_polars()["start"].dt.truncate("1h").value_counts().sort("start")
    assert list(gw.plot(sessions, "visits").data[0].y) == hours["count"].to_list()


def test_each_document_is_drawn_nearest_its_own_topic(clustering):
    islands = [np.column_stack([trace.x, trace.y]) for trace in gw.plot(clustering).data]
    assert list(map(len, islands)) == clustering.clusters["size"].to_list()
    centres = np.array([island.mean(axis=0) for island in islands])
    for topic, island in enumerate(islands):
        assert set(np.linalg.norm(island[:, None] - centres, axis=2).argmin(axis=1)) == {topic}


def test_rules_are_placed_by_support_and_confidence_and_coloured_by_lift(itemsets, rules):
    expected = rules.sort("lift", maintain_order=True)
    dots = gw.plot(rules).data[0]
    assert list(dots.x) == expected["support"].to_list()
    np.testing.assert_allclose(dots.y, expected["confidence"], atol=1e-4)
    np.testing.assert_allclose(np.exp(dots.marker.color), expected["lift"], rtol=1e-3)
    assert sorted(gw.plot(itemsets).data[0].x) == sorted(dots.x)


def test_the_graph_names_the_strongest_rule(rules):
    figure = gw.plot(rules, "graph")
    assert isinstance(figure, go.Figure)
    left, right = rules.sort("lift", "count").row(-1)[:2]
    assert {*left, *right} <= {label.text for label in figure.layout.annotations}


def test_levels_are_drawn_where_there_are_any(itemsets, rules):
    assert list(gw.plot(itemsets, "levels").data[1].y) == itemsets.levels["frequent"].to_list()
    assert "level-wise" in gw.plot(rules, "levels").layout.annotations[0].text
    with pytest.raises(gw.InputError, match="scatter, graph, levels"):
        gw.plot(rules, "map")


@pytest.mark.parametrize("seed", range(12))
def test_arranged_boxes_stay_in_the_frame_and_apart(seed):
    chance = np.random.default_rng(seed)
    width = [320, 640, 1040][seed % 3]
    count = chance.integers(2, 8 + width // 30)
    sizes = chance.uniform((20, 25), (185, 65), (count, 2))
    distances = np.triu(chance.choice([1, 3.5], (count, count)), 1)
    frame = frame_for(sizes, width, 200)
    places = arrange(distances + distances.T, sizes, frame)
    assert (np.abs(places - frame / 2) <= (frame - sizes) / 2 + 1e-6).all()
    overlaps = (np.abs(places[:, None] - places) < (sizes[:, None] + sizes) / 2).all(axis=2)
    assert overlaps.sum() == count


def test_short_labels_keep_what_tells_pages_apart():
    pages = [f"/shuttle/missions/sts-{n}/images/all-the-images.html" for n in (69, 70)]
    assert labels(pages[:1]) == [["…/all-the-images.html"]]
    one, other = map("".join, labels(pages))
    assert "69" in one
    assert "70" in other
