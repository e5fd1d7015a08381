"""Several holders of one project file."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from hsiviewer import Project, ProjectScene, Rectangle, Region, Review

VAN = Review(row=1, col=1, verdict="confirmed", id="van")
BOAT = Review(row=5, col=5, verdict="confirmed", id="boat")
ROOF = Review(row=9, col=9, verdict="rejected", id="roof")


@pytest.fixture
def file(tmp_path):
    Project(scenes=[ProjectScene(cube=tmp_path / "a.npy", reviews=[VAN, BOAT])]).save(tmp_path / "w.hsiproj")
    return tmp_path / "w.hsiproj"


def saved_in_turn(file, *changes):
    holders = [Project.load(file) for _ in changes]
    for holder, fields in zip(holders, changes, strict=True):
        holder.changed(**fields).save(file)
    return Project.load(file)


def at(hour):
    return datetime(2026, 5, 1, hour, tzinfo=UTC)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([VAN, BOAT, ROOF], [VAN, BOAT], {VAN, BOAT, ROOF}),
        ([VAN], [VAN, BOAT, ROOF], {VAN, ROOF}),
        ([VAN], [BOAT], set()),
        ([VAN], [VAN, BOAT.changed(note="red")], {VAN, BOAT.changed(note="red")}),
        (
            [VAN.changed(note="red")],
            [VAN.changed(category="vehicle")],
            {VAN.changed(note="red", category="vehicle")},
        ),
    ],
    ids=["added", "deleted", "both delete", "an edit outlives a deletion", "other fields"],
)
def test_findings_are_merged_by_identity(file, first, second, expected, order):
    merged = saved_in_turn(file, *[{"reviews": first}, {"reviews": second}][::order])
    assert set(merged.reviews) == expected


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_edits_the_later_wins_and_tells_of_the_other(file, order):
    earlier = VAN.changed(category="truck", note="long", time=at(9), author="ana")
    later = VAN.changed(category="car", note="short", time=at(10), author="ben")
    [van] = saved_in_turn(file, *[{"reviews": [earlier]}, {"reviews": [later]}][::order]).reviews
    assert (van.category, van.author) == ("car", "ben")
    assert van.note == "short long (ana had marked it as truck.)"


def test_a_holder_can_delete_what_it_saved_without_touching_the_others_work(file):
    mine = Project.load(file).changed(reviews=[VAN, BOAT, ROOF])
    theirs = Review(row=3, col=3, note="theirs")
    Project.load(file).changed(reviews=[VAN, BOAT, theirs]).save(file)
    mine.save(file)
    mine.changed(reviews=[VAN, BOAT]).save(file)
    assert set(Project.load(file).reviews) == {VAN, BOAT, theirs}


def test_regions_scenes_and_the_method_are_merged_too(file, tmp_path):
    setup = Project.load(file).scene.setup
    north, south = (Region(shapes=[Rectangle(top=top, left=0, bottom=top + 5, right=5)]) for top in (0, 9))
    first = Project.load(file)
    second = Project.load(file)
    first = first.changed(setup=setup.changed(regions=[north]), method=first.method.changed(seed=7))
    second = second.changed(setup=setup.changed(regions=[south]))
    for holder, review in ((first, ROOF), (second, BOAT)):
        holder.with_scenes([ProjectScene(cube=tmp_path / "b.npy", reviews=[review])]).save(file)
    merged = Project.load(file)
    assert set(merged.recipe.setup.regions) == {north, south}
    assert merged.method.seed == 7
    assert [set(scene.reviews) for scene in merged.scenes] == [{VAN, BOAT}, {ROOF, BOAT}]


def test_a_project_that_never_read_the_file_keeps_its_findings(file, tmp_path):
    Project(scenes=[ProjectScene(cube=tmp_path / "a.npy", reviews=[ROOF])]).save(file)
    assert set(Project.load(file).reviews) == {VAN, BOAT, ROOF}


def test_a_project_of_other_scenes_replaces_the_file_and_leaves_a_copy(file, tmp_path):
    Project(scenes=[ProjectScene(cube=tmp_path / "b.npy")]).save(file)
    assert [scene.name for scene in Project.load(file).scenes] == ["b"]
    assert Project.load(tmp_path / "w-replaced-1.hsiproj").reviews == (VAN, BOAT)


def test_saves_at_the_same_moment_take_turns(file):
    holders = [Project.load(file).changed(reviews=[VAN, BOAT, Review(row=n, col=0)]) for n in range(6)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda holder: holder.save(file), holders))
    assert len(Project.load(file).reviews) == 8
