# Releases the version in src/skill_evals/__init__.py. Start it from main.
name: release
on: workflow_dispatch
permissions: {}
concurrency: release
jobs:
  release:
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.11" # the oldest that we support
      - name: Test, and build the wheel
        run: |
          make test
          .venv/bin/python -m build
      - name: Publish the image
        id: image
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          version=$(.venv/bin/python -c 'import skill_evals; print(skill_evals.__version__)')
          if gh release view "v$version" >/dev/null 2>&1; then echo "v$version is released already."; exit 1; fi
          image="ghcr.io/${GITHUB_REPOSITORY,,}:$version"
          docker build --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --tag "$image" .
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          docker push "$image"
          pinned=$(docker inspect --format '{{index .RepoDigests 0}}' "$image")
          docker logout ghcr.io
          # Users pull without signing in, so no tag may name the image until that works.
          docker manifest inspect "$pinned" >/dev/null || { echo "Make the package public, then run this again."; exit 1; }
          printf 'version=%s\npinned=%s\n' "$version" "$pinned" >> "$GITHUB_OUTPUT"
      - name: Point action.yml at the image, tag, and move the major tag
        env:
          GH_TOKEN: ${{ github.token }}
          VERSION: ${{ steps.image.outputs.version }}
          PINNED: ${{ steps.image.outputs.pinned }}
        run: |
          gh auth setup-git
          scripts/tag_release.sh "$VERSION" "$PINNED"
          gh release create "v$VERSION" dist/* --verify-tag --generate-notes
