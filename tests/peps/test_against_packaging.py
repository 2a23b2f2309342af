"""Versions, requirements and markers mean to gpuready what they mean to pip's `packaging`."""

import itertools
import random
import subprocess

import pytest
from packaging.markers import Marker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

NUMBERS = ["1", "1.0", "1.0.0", "1.0.1", "1.1", "1.10", "2", "2.0.0.1", "1!1.0"]
ENDINGS = ["", "a1", "rc1", "rc2", ".post1", ".post2", ".dev1", "rc1.dev1", ".post1.dev1"]
PUBLIC = [number + ending for number in NUMBERS for ending in ENDINGS]
SPELLINGS = [
    "v1.0",
    "1.0-1",
    "1.0.RC1",
    "1.0alpha",
    "1.0-beta.2",
    "1.0_r3",
    "1.0.dev",
    "01.00",
    "1.0c1",
    "1.0pre1",
]
NO_VERSIONS = ["", "a", "1.", ".1", "1..0", "1.0+", "1.0-", "1.0x", "1.0+a+b", "1.0.*", "!1"]


@pytest.fixture
def compare(build_folder):
    def ask(expected, tidy=str):
        lines = "".join("\t".join(question) + "\n" for question in expected)
        program = build_folder / "tests/pep_answers"
        answers = subprocess.check_output(program, input=lines, text=True).splitlines()
        pairs = zip(expected.items(), map(tidy, answers), strict=True)
        assert [(*each, answer) for each, answer in pairs if str(each[1]) != answer][:20] == []

    return ask


def order(one, other):
    try:
        one, other = Version(one), Version(other)
    except InvalidVersion:
        return "invalid"
    return "<" if one < other else "=" if one == other else ">"


def test_the_order_of_versions(compare):
    """Labels are left out: gpuready takes 2.6+cpu and 2.6+cu118 for two builds of one version."""
    pairs = itertools.product(PUBLIC + SPELLINGS + NO_VERSIONS, repeat=2)
    compare({("order", *pair): order(*pair) for pair in pairs})


def test_ranges(compare):
    clauses = [
        relation + each for relation in ["==", "!=", "<", "<=", ">", ">="] for each in PUBLIC
    ]
    clauses += [f"~={each}" for each in PUBLIC if len(Version(each).release) > 1]
    clauses += [f"{relation}{each}.*" for relation in ["==", "!="] for each in NUMBERS]
    # Before 23.2, packaging itself is wrong about a prefix that has an epoch.
    clauses = [each for each in clauses if "1!" not in each or not ("*" in each or "~" in each)]
    clauses += ["==1.0+cpu", "!=1.0+cpu", "==1.0+CPU"]
    chooser = random.Random(1)
    clauses += [", ".join(chooser.sample(clauses, 2)) for _ in range(100)]
    candidates = [*PUBLIC, "1.0+cpu", "1.0+cu118", "1.1+cpu"]
    compare(
        {
            ("range", clause, each): SpecifierSet(clause).contains(each, prereleases=True)
            for clause in clauses
            for each in chooser.sample(PUBLIC, 30) + candidates[-3:]
        }
    )


def test_markers(compare):
    values = {
        "python_version": "3.10",
        "python_full_version": "3.10.4",
        "sys_platform": "linux",
        "platform_machine": "x86_64",
        "extra": "and-cuda",
    }
    terms = [
        f"{name} {relation} '{version}'"
        for name in ["python_version", "python_full_version"]
        for relation in ["==", "!=", "<", "<=", ">", ">=", "~="]
        for version in ["3.9", "3.10", "3.10.0", "3.10.4", "3.11"]
    ]
    terms += ["python_version == '3.*'", "'3.9' < python_version", "python_version in '3.9 3.10'"]
    terms += ["sys_platform=='linux'", '"win" in sys_platform', "platform_machine not in 'arm64'"]
    terms += ["extra == 'and_cuda'", "extra == 'AND.CUDA'", "extra != 'and-cuda'", "extra == 'x'"]
    chooser = random.Random(1)
    forms = ["{} and {} or {}", "{} or {} and {}", "({} or {}) and {}", "{} and ({} or ({}))"]
    markers = terms + [chooser.choice(forms).format(*chooser.sample(terms, 3)) for _ in range(500)]
    given = " ".join(f"{name}={value}" for name, value in values.items())
    compare({("marker", each, given): Marker(each).evaluate(values) for each in markers})


def test_requirements(compare):
    def outline(name, extras, specifier, url, marker):
        return str([name, sorted(extras), str(specifier), url or "", str(marker or "")])

    def tidy(answer):
        name, extras, specifier, url, marker = answer.split("|")
        marker = marker and Marker(marker)
        return outline(name, filter(None, extras.split(",")), SpecifierSet(specifier), url, marker)

    names = ["torch", "Nvidia_cuDNN.cu12", "a--b"]
    extras = ["", "[a]", " [ b , a-c ]", "[]"]
    sources = ["", ">=1.0", " (>=1, <2)", " == 2.6.0+cu118", "~=1.4", " @ https://a/b;c=d@e#f "]
    markers = ["", "; python_version < '3.12'", ' ; os_name == "nt" or extra == "a"']
    expected = {}
    for parts in itertools.product(names, extras, sources, markers):
        each = Requirement("".join(parts).strip())
        expected["requirement", "".join(parts).strip()] = outline(
            canonicalize_name(each.name), each.extras, each.specifier, each.url, each.marker
        )
    compare(expected, tidy)


def test_a_name_does_not_start_with_a_separator(compare):
    texts = ["-e", "_e", ".e", "._b==1.0"]
    for text in texts:
        with pytest.raises(InvalidRequirement):
            Requirement(text)
    compare({("requirement", text): "invalid" for text in texts})
