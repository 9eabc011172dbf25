"""The GitHub workflow that `neko-plugin init` writes."""

import json
from importlib.metadata import distribution
from string import Template
from urllib.parse import urlsplit


class _Workflow(Template):
    delimiter = "%"  # The shell and GitHub both use the dollar.


WORKFLOW = _Workflow("""\
# Tests each push. A tag such as v0.1.0 also publishes a release with %id.neko-plugin in it,
# which is where the Market and `nekohost update` look.
name: Test and release

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install nekohost
        # nekohost is not on PyPI, so a package of that name there would be somebody else's.
        env:
          NEKOHOST_SOURCE: ${{ vars.NEKOHOST_SOURCE || '%source' }}
        run: |
          if [ -z "$NEKOHOST_SOURCE" ]; then
            echo "::error::Set the repository variable NEKOHOST_SOURCE to" \\
              "git+https://ADDRESS@COMMIT of nekohost, or to the address of its wheel."
            exit 1
          fi
          python -m pip install "nekohost @ $NEKOHOST_SOURCE" pytest
      - name: Check, test and build
        shell: bash # With pipefail
        run: neko-plugin check --release --target-dir dist | tee "$RUNNER_TEMP/checked"
      - name: Compare the tag with the version
        if: startsWith(github.ref, 'refs/tags/v')
        run: |
          version=$(sed -n 's/^version=//p' "$RUNNER_TEMP/checked" | tail -n 1)
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but plugin.toml has the version $version."
            exit 1
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: package
          path: dist/%id.neko-plugin
          if-no-files-found: error

  # Apart, so that no test or library runs with the right to write.
  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: package
          path: dist
      - name: Attach the package to the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          if gh release view "$GITHUB_REF_NAME" > /dev/null 2>&1; then
            gh release upload "$GITHUB_REF_NAME" dist/%id.neko-plugin
          else
            gh release create "$GITHUB_REF_NAME" dist/%id.neko-plugin --verify-tag --generate-notes
          fi
""")


def public_source() -> str:
    """The https address that this nekohost was installed from, without its password. May be empty."""
    origin = json.loads(distribution("nekohost").read_text("direct_url.json") or "{}")
    parts = urlsplit(origin.get("url", ""))
    if parts.scheme != "https" or parts.query or "'" in parts.geturl():  # A query may be a token.
        return ""
    url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    if checkout := origin.get("vcs_info"):
        url = f"{checkout['vcs']}+{url}@{checkout['commit_id']}"
    return f"{url}#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else url
