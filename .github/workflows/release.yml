# Builds and tries the archives of a tag, and drafts a release with them; see docs/contributing/releasing.md.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    # The binary needs a C library as new as the one that it was built with, so this is an old one.
    container: ubuntu:22.04
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - name: Install what the build needs
        run: |
          apt-get update -qq
          DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends ca-certificates git make gcc libc6-dev maven
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          check-latest: true
          cache: false
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"

      - name: Build the archives
        run: VERSION="$GITHUB_REF_NAME" make dist
      - name: Run the core suite from this platform's archive
        run: make test-dist
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: dist
          if-no-files-found: error

  # Only this job may write, and it runs none of the project's code.
  draft:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      actions: read
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - name: Draft the release
        run: |
          gh run download "$GITHUB_RUN_ID" --name dist
          sha256sum -c SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*.tar.gz SHA256SUMS
