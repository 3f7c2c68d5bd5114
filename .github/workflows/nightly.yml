# Runs the whole catalogue, and gates it; see docs/guides/nightly.md.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read
  actions: read # To fetch the previous night's run.

# A night needs the one before it to have ended.
concurrency: nightly-${{ github.ref }}

jobs:
  nightly:
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          check-latest: true
      - run: sudo apt-get update -qq && sudo apt-get install -qqy libfaketime
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"

      - name: Fetch the last run that finished
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          ids=$(gh run list --workflow nightly.yml --branch "$GITHUB_REF_NAME" --status completed --limit 7 --json databaseId --jq '.[].databaseId')
          for id in $ids; do
            dir=results/previous-$id
            if gh run download "$id" --name nightly-run-json --dir "$dir" && jq -e '.state == "finished"' "$dir/run.json"; then
              echo "PREVIOUS=$dir" >>"$GITHUB_ENV"
              break
            fi
          done

      # Ends before the job's own limit, so that the evidence is still kept.
      - name: Run and gate
        timeout-minutes: 340
        run: make nightly OUT=results/nightly

      - name: Write the summary
        if: ${{ !cancelled() && hashFiles('results/nightly/summary.md') != '' }}
        run: cat results/nightly/summary.md >>"$GITHUB_STEP_SUMMARY"

      - name: Keep the run folder
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: nightly-run
          path: results/nightly
          retention-days: 30
          overwrite: true

      # The next night needs only this file, and the whole folder is large.
      - name: Keep run.json for the next night
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: nightly-run-json
          path: results/nightly/run.json
          overwrite: true

  # Each night has a new seed, and so tries other schedules.
  hunt:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          check-latest: true
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
      - run: make build
      - run: bin/kafkalab hunt --duration 20m --out results/hunt
      - name: Keep the run folder
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: nightly-hunt
          path: results/hunt
          retention-days: 30
          overwrite: true

  guides:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          check-latest: true
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
      - run: make test-guides

  # The one stage of `make test-docker` that .ci/run has no time for.
  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          check-latest: true
      - run: make test-docker STAGES=attached
