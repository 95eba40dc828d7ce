name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  readme:
    name: The README's test command on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y xvfb xdotool
      - if: runner.os != 'Windows'
        run: python3 -m venv .venv && .venv/bin/pip install -q -e ".[test]" && .venv/bin/pytest
      - if: runner.os == 'Windows'
        shell: cmd
        run: python -m venv .venv && .venv\Scripts\pip install -q -e ".[test]" && .venv\Scripts\pytest
