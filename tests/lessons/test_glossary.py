"""The glossary's coverage of the course and the algorithms."""

import pytest

from rltui import registry
from rltui.lessons import glossary
from rltui.lessons.lesson import load_course

SINGLE_WORD_TERMS = """
    agent environment state action reward policy episode supervised unsupervised markov mdp discount return
    exploration exploitation ε schedule q-function q-table bellman α γ π discretising generalising replay
    target bootstrapping sarsa dqn reinforce advantage entropy seed preset converge
"""
BOLD_TERMS = (
    "TD error",
    "reward threshold",
    "checkpoint",
    "parallel environments",
    "discount factor",
    "replay buffer",
    "evaluation",
    "hyperparameter",
    "horizon",
)


def get_course_text():
    return " ".join(word for lesson in load_course() for page in lesson.pages for word in page.text.split())


def test_glossary_defines_the_terms_that_the_course_uses():
    course_text = get_course_text().lower()
    for term in SINGLE_WORD_TERMS.split():
        assert term[:6] in course_text  # The stem, since the course inflects the terms.
        assert term in next(iter(glossary.search_terms(term))).lower()


@pytest.mark.parametrize("term", BOLD_TERMS)
def test_standard_term_is_introduced_in_the_course_and_defined_in_the_glossary(term):
    assert f"**{term}" in get_course_text()
    assert next(iter(glossary.search_terms(term))).startswith(term)


def test_glossary_covers_every_algorithm_and_has_short_definitions():
    for algorithm in registry.get_algorithms().values():
        assert algorithm.plugin_path or glossary.search_terms(algorithm.title), algorithm.title
    for term, definition in glossary.load_terms().items():
        assert definition.endswith(".") and len(definition) < 180, term
