name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - uses: actions/cache@v4
        with:
          path: .rig
          key: rig-${{ runner.os }}-${{ hashFiles('tests/rig/programs.py') }}
      - run: make test

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: docker build --tag seawall .
      - name: Run it as the chart does
        run: >-
          docker run --rm --read-only --cap-drop ALL --network none --volume "$PWD/policies:/policies:ro"
          seawall validate /policies
