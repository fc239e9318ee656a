"""Which skills to try on a passage, and how often."""

import random
from collections.abc import Mapping, Sequence

from skillqg.records import Passage
from skillqg.skills import Skill
from skillqg.stages.toolkit import Toolkit

# For each skill to try, the probability that the passage suits it.
SkillMix = Mapping[Skill, float]


def choose_skills(
    toolkit: Toolkit, passages: Sequence[Passage], wanted: Sequence[Skill]
) -> list[SkillMix]:
    """The wanted skills that reach their thresholds or, if none does, the nearest one."""
    if len(wanted) == 1:
        return [{wanted[0]: 1.0} for _ in passages]
    extractor = toolkit.extractor
    mixes: list[SkillMix] = []
    for probability in extractor.probabilities([passage.text for passage in passages]):
        margin = {
            skill: probability[skill] / extractor.thresholds.get(skill, 0.5) for skill in wanted
        }
        needed = min(1.0, max(margin.values()))
        mixes.append({skill: probability[skill] for skill in wanted if margin[skill] >= needed})
    return mixes


def allot(mix: SkillMix, attempts: int) -> list[Skill]:
    """Every skill once, as far as the attempts go, and the rest in proportion to probability."""
    allotted = sorted(mix, key=lambda skill: -mix[skill])[:attempts]
    while len(allotted) < attempts:
        allotted.append(max(mix, key=lambda skill: mix[skill] / (allotted.count(skill) + 0.5)))
    return allotted


def draw(mix: SkillMix, count: int, seed: str) -> list[Skill]:
    """A sample from the mix, as the SkillQG paper takes it."""
    return random.Random(seed).choices(list(mix), list(mix.values()), k=count)
