import re
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rasch_engine import InputError
from rasch_engine.diagnostics.misfit import MAX_INFIT, MAX_OUTFIT
from rasch_engine.estimation.choice import ESTIMATORS
from rasch_engine.estimation.maximise import MAX_ITERATIONS
from rasch_engine.programme.settings import Settings, load_config, parse_settings


def load(tmp_path, text, exams=("x",)):
    (tmp_path / "config.yaml").write_text(text)
    return load_config(tmp_path / "config.yaml", list(exams))


def test_a_year_and_the_library_have_the_same_defaults():
    """The settings repeat them, since importing the engine would slow an idle run."""
    settings = Settings()
    assert (settings.max_infit, settings.max_outfit) == (MAX_INFIT, MAX_OUTFIT)
    assert settings.max_iterations == MAX_ITERATIONS
    assert get_args(Settings.model_fields["estimator"].annotation) == ESTIMATORS


def test_layers_apply_from_their_year_on(tmp_path):
    config = load(
        tmp_path,
        """
defaults: {cut: 0.1, drift: {rule: none}, calibration_sample: {attempt: 1}}
exams:
  x:
    drift: {min_anchors: 5}
    years:
      2023: {cut: 0.2, calibration_sample: {country: NO}}
      2026-01: {new_scale: true, cut: 0.3}
""",
    )
    years = [("2022", None), ("2023-06", "2022"), ("2026", "2023-06"), ("2027", "2026")]
    settings = [config.settings("x", *year) for year in years]
    assert [s.cut for s in settings] == [0.1, 0.2, 0.3, 0.3]
    assert [s.new_scale for s in settings] == [False, False, True, False]
    assert (settings[0].drift.rule, settings[0].drift.min_anchors) == ("none", 5)
    assert settings[1].calibration_sample == {"country": ("NO",)}


def test_codes_stay_as_typed_and_settings_survive_their_manifest(tmp_path):
    settings = load(tmp_path, "exams: {x: {omitted_codes: [010, NO, 1.0]}}").settings(
        "x", "2021", None
    )
    assert settings.omitted_codes == ("010", "NO", "1.0")
    assert parse_settings(settings.model_dump(mode="json")) == settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("exams: {x: {estimater: cml}}", "unknown setting 'estimater'. Did you mean 'estimator'?"),
        ("exams: {x: {drift: {rul: none}}}", "exams.x.drift: unknown setting 'rul'. Did you mean"),
        ("exams: {x: {years: {2025: {cutt: 1}}}}", "years.2025: unknown setting 'cutt'"),
        ("exam: {x: {}}", "unknown key 'exam'. Did you mean 'exams'?"),
        ("exams: {xx: {cut: 1}}", "the exam 'xx' has no folder"),
        ("exams: {x: {cut: high}}", "exams.x.cut is 'high', but it must be a valid number"),
        ("exams: {x: {cut: .nan}}", "exams.x.cut is '.nan'"),
        ("exams: {x: {cut: 1, cut: 2}}", "line 1: 'cut' is given twice"),
        ("exams: {x: {years: {25: {}}}}", "years.25: not a year"),
        ("exams: {x: {cut: 1, years: {2025: {new_scale: true}}}}", "its own 'cut'"),
        ("exams: {x: {new_scale: true}}", "new_scale belongs to one year"),
        ("exams: {x: {scale: {cut: 75, per_logit: 10, min: 75}}}", "min must be below cut"),
        ("exams:\n  x:\n\tcut: 1", "config.yaml, line 3"),
        ("- x", "expected lines of the form"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(tmp_path, text)


WORDS = ["exams", "x", "years", "2025", "cut", "drift", "scale", "1", "~", "[]", "defaults", "a"]
TREES = st.recursive(
    st.sampled_from(WORDS),
    lambda inner: st.lists(st.tuples(st.sampled_from(WORDS), inner), max_size=3).map(
        lambda pairs: "{" + ", ".join(f"{key}: {value}" for key, value in pairs) + "}"
    ),
)


@given(tree=TREES)
def test_any_tree_gives_settings_or_a_message(tmp_path_factory, tree):
    try:
        config = load(tmp_path_factory.mktemp("config"), f"exams: {{x: {tree}}}")
    except InputError as error:
        assert str(error).startswith("config.yaml")
    else:
        assert config.settings("x", "2030", None).min_calibration_n == 30
