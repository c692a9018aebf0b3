# UNTESTED: checked with actionlint, and never run. The client has not been compiled for macOS or
# Windows. It publishes nothing: the packages are the run's `dist` artifact.
name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  client:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest image, since a binary needs the glibc that it was built with.
          - { platform: linux-x64, runner: ubuntu-22.04 }
          - { platform: linux-arm64, runner: ubuntu-22.04-arm }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: win32-x64, runner: windows-2025, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    env:
      AWS_LC_SYS_PREBUILT_NASM: "1"
      # So that it runs without Visual C++'s runtime installed.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      BINARY: target/release/skillyard${{ matrix.suffix }}
      PLATFORM: ${{ matrix.platform }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup update --no-self-update stable && rustup default stable
      - run: cargo build --release --locked -p skillyard --no-default-features
      - name: Check that the tag is the version
        run: test "$("$BINARY" --version)" = "skillyard ${GITHUB_REF_NAME#v}"
      - run: mkdir -p "clients/$PLATFORM" && cp "$BINARY" "clients/$PLATFORM/"
      - uses: actions/upload-artifact@v5
        with:
          name: client-${{ matrix.platform }}
          path: clients
          if-no-files-found: error

  pack:
    needs: client
    runs-on: ubuntu-22.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v6
        with:
          pattern: client-*
          merge-multiple: true
          path: clients
      - run: rustup update --no-self-update stable && rustup default stable
      - run: SKILLYARD_CLIENT_DIR=clients make test-dist
      - uses: actions/upload-artifact@v5
        with:
          name: dist
          path: dist
          if-no-files-found: error

  smoke:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v6
        with:
          name: dist
      - name: Install, update and uninstall a skill with the npm package
        run: |
          npm install --offline --ignore-scripts --no-audit --no-fund --prefix . ./skillyard-*.tgz
          skillyard() { npx --no -- skillyard "$@"; }
          skillyard new tide-table
          skillyard install ./tide-table --dir installed
          echo "High water is at noon." >>tide-table/SKILL.md
          skillyard update --all --dir installed
          diff -r tide-table installed/tide-table
          skillyard uninstall tide-table --dir installed
          test ! -e installed/tide-table
