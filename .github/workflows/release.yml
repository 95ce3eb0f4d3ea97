# A tag such as v0.1.0 drafts a release with a binary and a wheel for each platform. Started by hand,
# the workflow only builds and tries them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2022, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      NAME: shakey-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - run: cargo +stable install --locked --no-track --path crates/cli --root "$NAME"
      - name: Solve an example
        run: '"$NAME/bin/shakey" solve pddl/delivery/domain.pddl pddl/delivery/problem.pddl'
      - name: Add the manual pages, completions and licences
        run: |
          "$NAME/bin/shakey" man --into "$NAME/share/man/man1"
          mkdir "$NAME/completions"
          "$NAME/bin/shakey" completions bash >"$NAME/completions/shakey.bash"
          "$NAME/bin/shakey" completions fish >"$NAME/completions/shakey.fish"
          "$NAME/bin/shakey" completions powershell >"$NAME/completions/shakey.ps1"
          "$NAME/bin/shakey" completions zsh >"$NAME/completions/_shakey"
          cp README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT "$NAME"
          mkdir dist
      - if: runner.os != 'Windows'
        run: tar -czf "dist/$NAME.tar.gz" "$NAME"
      - if: runner.os == 'Windows'
        run: 7z a "dist/$NAME.zip" "$NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.target }}
          path: dist

  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15-intel, macos-15, windows-2022]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist
          manylinux: auto
          rust-toolchain: stable
      - name: Solve an example
        working-directory: pddl/delivery
        run: |
          python -m pip install --no-index --find-links ../../dist shakey
          shakey solve domain.pddl problem.pddl
          python -c "import shakey; assert shakey.solve('domain.pddl', 'problem.pddl').cost == 6"
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist

  sdist:
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
          rust-toolchain: stable
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist

  release:
    if: github.ref_type == 'tag'
    needs: [binary, wheel, sdist]
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release, with the newest section of the changelog as its notes
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          awk '/^## / { sections++; next } sections == 1' CHANGELOG.md >notes.md
          (cd dist && sha256sum -- *) >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --notes-file notes.md dist/* SHA256SUMS
