"""The skill test: does the best trial beat what luck gives to the same search?"""

from trial_ledger.analysis.skill.test import SkillTest, skill_test

__all__ = ["SkillTest", "skill_test"]
