# shellcheck shell=sh
# The two Nodes that CI runs "npm test" on: the oldest line that package.json's "engines" allows, and an LTS.
for node in oldest=20.19.3 lts=24.16.0; do
  folder=$GITROOTS_TOOLS/node-${node%=*}
  [ "$("$folder/bin/node" --version 2>/dev/null)" = "v${node#*=}" ] ||
    micromamba create -y -q -p "$folder" -c conda-forge "nodejs=${node#*=}"
done
