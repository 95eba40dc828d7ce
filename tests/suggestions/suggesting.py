"""Helpers for tests that meet an error, and then do what it suggests."""

import re

import pytest


def suggests(error, words):
    """Expect an error of this type, with these words in its message or its notes."""
    return pytest.raises(error, match=re.escape(words))


def suggested(words, message):
    """Check that a warning or a command's output has these words."""
    assert words in str(message)
