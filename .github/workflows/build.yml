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
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2022, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - name: Keep line endings as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - name: Install Rust
        run: rustup toolchain install 1.95 --profile minimal --component clippy && rustup default 1.95
      - name: Test, with the software adapter, Golly and a display
        if: runner.os == 'Linux'
        run: scripts/test-long
      - uses: actions/setup-python@v5
        if: runner.os != 'Linux'
        with:
          python-version: "3.12"
      - name: Test, listing as ignored what needs those programs
        if: runner.os != 'Linux'
        run: cargo test --locked --workspace --exclude glidefield-python --no-fail-fast
      - name: Test scripts, and fail if Python was not found
        if: ${{ !cancelled() && runner.os != 'Linux' }}
        env:
          GLIDEFIELD_TEST_STRICT: "1"
        run: cargo test --locked --test program -- scripts::

  archive:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A program needs the glibc that it was linked with, or a later one. So this is the oldest system supported.
          - { os: ubuntu-24.04, container: "almalinux:9", name: linux-x86_64, program: glidefield }
          # A fresh Windows has no VCRUNTIME140.dll.
          - { os: windows-2022, rustflags: -C target-feature=+crt-static, name: windows-x86_64, program: glidefield.exe }
          - { os: macos-15, name: macos-arm64, program: glidefield }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    env:
      RUSTFLAGS: ${{ matrix.rustflags }}
    steps:
      - name: Install the linker, a software adapter and rustup in the container
        if: matrix.container
        run: |
          dnf install --assumeyes binutils gcc git mesa-vulkan-drivers vulkan-loader
          curl --proto '=https' --silent --show-error --fail https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - name: Keep line endings as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - name: Install Rust
        run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Build
        run: cargo build --locked --release
      - name: Check that it starts on the oldest systems
        if: runner.os != 'macOS'
        run: scripts/check-imports target/release/${{ matrix.program }}
      - name: Test each kernel on this system's adapter
        run: target/release/${{ matrix.program }} doctor
      - name: Pack
        env:
          FOLDER: glidefield-${{ matrix.name }}
        run: |
          mkdir "$FOLDER" archives
          cp -r target/release/${{ matrix.program }} README.md CHANGELOG.md LICENSE src/lua/LICENSE-LUA docs assets "$FOLDER"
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
    needs: [test, archive]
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
