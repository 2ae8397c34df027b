name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu on offer, so that the binary needs no newer glibc than most users have.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo xtask dist
        env:
          REPOSITORY_URL: git+${{ github.server_url }}/${{ github.repository }}.git
      - name: Try the binary on this system
        run: |
          wasm() { target/release/dsh-wasm --home "$RUNNER_TEMP/home" "$@"; }
          for file in target/dist/*.wasm target/dist/*.tgz; do wasm verify "$file"; done
          wasm plugin install --yes target/dist/notes.wasm
          wasm notes add --text "Foxes are red"
          wasm notes find | grep Foxes
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/dist

  publish:
    if: startsWith(github.ref, 'refs/tags/')
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: built
      # Each system makes the same components, so one copy of them is enough.
      - run: >-
          gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY"
          built/*/dsh-wasm-* built/ubuntu-22.04/*.wasm
        env:
          GH_TOKEN: ${{ github.token }}
