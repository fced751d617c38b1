# For a self-hosted runner with the label "gpu". Pull requests never start it: it would run their code there.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: nightly

jobs:
  matrix:
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 780
    steps:
      - uses: actions/checkout@v4
      - name: Measure and compare
        env:
          HISTORY: ${{ vars.TUNE_HISTORY }}
        run: TUNE_HISTORY=${HISTORY:-$HOME/truetune-history} ci/nightly
      - name: Show the report
        if: ${{ !cancelled() && hashFiles('dist/nightly/report.md') != '' }}
        run: cat dist/nightly/report.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: nightly-report
          path: dist/nightly
