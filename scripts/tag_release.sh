#!/usr/bin/env bash
# Usage: tag_release.sh VERSION IMAGE
# Tags a commit, off main, whose action.yml pulls the published image. Main keeps building its own Dockerfile.
set -euo pipefail
version=$1 image=$2

git checkout --quiet --detach
sed -i "s|^  image: Dockerfile$|  image: docker://$image|" action.yml
git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
  commit --quiet --message "Release $version" action.yml
git tag "v$version"
# The major tag stays a bare tag: one with a release could not be moved.
git tag --force "v${version%%.*}"
git push --atomic origin "refs/tags/v$version" "+refs/tags/v${version%%.*}"
