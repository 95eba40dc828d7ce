"""From a log of past decisions to a policy, with an honest account of its value."""

from tabgym.advice.advice import Advice
from tabgym.advice.recommending import recommend

__all__ = ["Advice", "recommend"]
