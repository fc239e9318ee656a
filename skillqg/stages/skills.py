"""Which skills to try on a passage, and how often."""

import random
from collections.abc import Mapping, Sequence

from skillqg.records import Passage
from skillqg.skills import Skill
from skillqg.stages.toolkit import Toolkit

# For each skill to try, the probability that the passage suits it.
SkillMix = Mapping[Skill, float]


def skill_mix(
    probabilities: SkillMix, thresholds: Mapping[Skill, float], wanted: Sequence[Skill]
) -> SkillMix:
    """The wanted skills that reach their thresholds or, if none does, the nearest one."""
    margin = {skill: probabilities[skill] / thresholds.get(skill, 0.5) for skill in wanted}
    needed = min(1.0, max(margin.values()))
    return {skill: probabilities[skill] for skill in wanted if margin[skill] >= needed}


def choose_skills(
    toolkit: Toolkit, requests: Sequence[tuple[Passage, Sequence[Skill]]]
) -> list[SkillMix]:
    """A mix for each passage and its wanted skills. A lone skill needs no extractor."""
    texts = [passage.text for passage, wanted in requests if len(wanted) > 1]
    found = iter(toolkit.extractor.probabilities(texts) if texts else ())
    return [
        skill_mix(next(found), toolkit.extractor.thresholds, wanted)
        if len(wanted) > 1
        else {wanted[0]: 1.0}
        for _, wanted in requests
    ]


def allot(mix: SkillMix, attempts: int) -> list[Skill]:
    """Every skill once, as far as the attempts go, and the rest in proportion to probability."""
    allotted = sorted(mix, key=lambda skill: -mix[skill])[:attempts]
    while len(allotted) < attempts:
        allotted.append(max(mix, key=lambda skill: mix[skill] / (allotted.count(skill) + 0.5)))
    return allotted


def draw(mix: SkillMix, count: int, seed: str) -> list[Skill]:
    """A sample from the mix, as the SkillQG paper takes it."""
    return random.Random(seed).choices(list(mix), list(mix.values()), k=count)
