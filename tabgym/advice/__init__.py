"""From a log of past decisions to a policy, with an estimate of its value and an interval."""

from tabgym.advice.advice import Advice
from tabgym.advice.recommending import recommend

__all__ = ["Advice", "recommend"]
