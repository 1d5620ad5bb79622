# shellcheck shell=sh
# r10k 5 for the parity tests: Debian 13's package, from this machine's own mirror. It is unpacked beside Debian 12's
# r10k 3, whose libraries it uses and which the benchmark runs.
debian r10k

if [ ! -d "$GITROOTS_TOOLS/r10k5" ]; then
  update_lists
  unpacked=$(mktemp -d)
  chmod 777 "$unpacked"
  (
    cd "$unpacked" || exit
    mkdir -p lists/partial cache
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | head -n 1)
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >sources.list
    set -- -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=- \
      -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache"
    apt-get "$@" update
    apt-get "$@" download r10k
    dpkg-deb --extract r10k_5*.deb root
  )
  mv "$unpacked"/root/usr/lib/ruby/vendor_ruby "$GITROOTS_TOOLS/r10k5"
  rm -rf "$unpacked"
fi
