# Tests on three systems, and an archive of the program for each. A tag such as v1.2.3 makes a draft release of them.
name: build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: "0"
  CARGO_TERM_COLOR: always

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, name: linux-x86_64, program: glidefield }
          - { os: windows-2022, name: windows-x86_64, program: glidefield.exe }
          - { os: macos-15, name: macos-arm64, program: glidefield }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - name: Keep line endings as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - name: Install Rust
        run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Test, with the software adapter, Golly and a display
        if: runner.os == 'Linux'
        run: scripts/test
      - name: Test, listing as ignored what needs those programs
        if: runner.os != 'Linux'
        run: cargo test --locked --no-fail-fast
      - name: Build
        if: ${{ !cancelled() }}
        run: cargo build --locked --release
      - name: Test each kernel on this system's adapter
        if: ${{ !cancelled() }}
        run: target/release/${{ matrix.program }} doctor
      - name: Pack
        env:
          FOLDER: glidefield-${{ matrix.name }}
        run: |
          mkdir "$FOLDER" archives
          cp -r target/release/${{ matrix.program }} README.md LICENSE docs assets "$FOLDER"
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "archives/$FOLDER.zip" "$FOLDER"
          else
            tar czf "archives/$FOLDER.tar.gz" "$FOLDER"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: archives/*

  release:
    if: startsWith(github.ref, 'refs/tags/')
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" ./glidefield-* --repo "$GITHUB_REPOSITORY" --draft --generate-notes
