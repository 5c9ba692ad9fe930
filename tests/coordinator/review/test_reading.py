from coordinator.journal.events import Expanded, Judged, Skipped, Worked
from coordinator.journal.state import State
from coordinator.parts import Group, Part
from coordinator.review.reading import reading
from coordinator.verdict import Verdict
from shippies.plan.load import parse_plan
from shippies.store import Store
from shippies.tree import File, Finding

PLAN = """
steps:
  - {id: plain, type: command, run: 'true'}
  - {id: model, type: task, prompt: Do it.}
"""
OLD = "".join(f"line_{n} = old\n" for n in range(1, 21))


def worked(make_repo):
    """A step renames on line 2 of three files, one of them oddly. A model then changes line 15."""
    store = Store(make_repo(dict.fromkeys(["a.py", "b.py", "c.py"], OLD)))
    state = State(parse_plan(PLAN), store.snapshot(), 0)
    new = OLD.replace("_2 = old", "_2 = new")
    steps = {
        "plain": {"a.py": new, "b.py": new, "c.py": OLD.replace("_2 = old", "_2 = not new")},
        "model": {"a.py": new.replace("_15 = old", "_15 = 0")},
    }
    parent = state.base
    for step, texts in steps.items():
        commit = store.commit(parent, {path: File(text.encode()) for path, text in texts.items()})
        part = Part(step, "", "done", "", parent, commit, tuple(texts), key="k" * (step == "model"))
        state.add(Expanded(step, (Group(step),)), 0)
        state.add(Worked((part,)), 0)
        parent = commit
    return store, state


def test_a_models_work_comes_first_and_then_the_odd_site(make_repo):
    read = reading(*worked(make_repo))
    folded = [[read.files[place.file] for place in fold.places] for fold in read.folds]
    assert [[(file.step, file.path) for file in files] for files in folded] == [
        [("model", "a.py")],
        [("plain", "c.py")],
        [("plain", "a.py"), ("plain", "b.py")],
    ]


def test_a_finding_is_shown_in_the_hunk_that_holds_its_line_or_among_unchanged_lines(make_repo):
    store, state = worked(make_repo)
    places = [("a.py", 15), ("a.py", 2), ("b.py", 20), ("b.py", 21), (None, None)]
    findings = tuple(Finding("kind", "Look.", *place) for place in places)
    commit = state.parts["model"].commit
    state.add(
        Judged(Verdict("REVIEW", commit, commit, (), tuple(state.current_parts), findings)), 0
    )

    model, plain, unchanged, beyond, nowhere = reading(store, state).findings

    assert (model.group, "+line_15 = 0" in model.excerpt.lines) == ("model", True)
    assert (plain.group, "+line_2 = new" in plain.excerpt.lines) == ("plain", True)
    assert (unchanged.excerpt.new, unchanged.excerpt.lines[-1]) == (17, " line_20 = old")
    assert beyond.excerpt is nowhere.excerpt is None


def test_a_rejected_file_stays_in_sight_apart_from_its_shape(make_repo):
    store, state = worked(make_repo)
    state.add(Skipped(files=frozenset(["b.py"])), 0)
    read = reading(store, state)
    assert [file.path for file in read.files if file.status == "skipped"] == ["b.py"]
    assert [len(fold.places) for fold in read.folds] == [1, 1, 1, 1]
