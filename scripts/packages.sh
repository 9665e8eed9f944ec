#!/bin/sh
# Usage: packages.sh require|install PACKAGE...
# Names the Debian packages that are missing. Then `require` fails, and `install` installs them.
set -eu

action=$1
shift

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian or Ubuntu, so make sure that you have the equivalents of: $*" >&2
  exit 0
fi

installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
missing=$(printf '%s\n' "$@" | sort -u | grep -vxF "$installed" | xargs)
[ -n "$missing" ] || exit 0
echo "Missing packages: $missing" >&2

sudo=
[ "$(id -u)" = 0 ] || sudo='sudo '

give_up() {
  echo "$1: ${sudo}apt-get install $missing" >&2
  exit 1
}

apt_get() {
  ${sudo}env DEBIAN_FRONTEND=noninteractive apt-get -q -y -o DPkg::Lock::Timeout=300 "$@" </dev/null
}

[ "$action" = install ] || give_up "Install them with"
# One unreachable third-party source fails the update, and need not stop the installation.
apt_get update || true
apt_get install --no-install-recommends --no-remove $missing || give_up "They could not be installed. Try"
