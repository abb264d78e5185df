name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  version:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      # The Go SDK, `go install` and pip from git all take their version from the commit's own files.
      - name: Check that the tag is the schema's version
        run: |
          expected="v$(jq -r .version schema.json)"
          if [[ $GITHUB_REF_NAME != "$expected" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME but schema.json says $expected. Set the version there, run make generate, and tag that commit."
            exit 1
          fi

  test:
    needs: version
    uses: ./.github/workflows/test.yml

  release:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make dist
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          prerelease=false
          if [[ $GITHUB_REF_NAME == *-* ]]; then prerelease=true; fi
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes --prerelease="$prerelease"
      - uses: actions/upload-artifact@v4
        with:
          name: sdks
          path: |
            dist/*.tgz
            dist/*.whl
      # Go finds a module in a folder by a tag with that prefix. It goes last because the module proxy
      # never forgets a version, and the SDK is of no use until its plugin can be downloaded.
      - name: Tag the Go SDK
        run: git push origin "HEAD:refs/tags/sdk/$GITHUB_REF_NAME"

  # Both registries trust this workflow by its name, so the repository keeps no token; see docs/contributing/releasing.md.
  # Each has a job of its own, so that one that fails can be run again alone.
  npm:
    needs: release
    runs-on: ubuntu-latest
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: sdks
      # Trusted publishing needs npm 11.5.1 or later, which Node.js 22 does not have.
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Publish to npm
        run: |
          tag=latest
          if [[ $GITHUB_REF_NAME == *-* ]]; then tag=next; fi
          npm publish ./*.tgz --access public --tag "$tag"

  pypi:
    needs: release
    runs-on: ubuntu-latest
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: sdks
      - run: mkdir dist && mv ./*.whl dist/
      - uses: pypa/gh-action-pypi-publish@release/v1
