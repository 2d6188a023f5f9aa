#!/usr/bin/env bash
# Installs what a make target lacks, and says so. Does nothing when all is there.
#
#   scripts/install.sh demo | compiler | servers | servers-wide | lint
set -euo pipefail
umask 022 # Servers may run as another user.

# internal/pgserver looks in the same place.
readonly servers=${INGESTGUARD_SERVERS:-/opt/ingestguard-servers}
readonly linter_version=2.12.2
readonly no_cluster_conf=/etc/postgresql-common/createcluster.d/ingestguard.conf
# Written last, so that an interrupted install is done again.
readonly marker=.installed

say() { echo "install: $*" >&2; }
die() { say "$@"; exit 1; }

as_root() {
	if ((EUID == 0)); then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		die "this needs root, and there is no sudo: run 'scripts/install.sh $goal' as root"
	fi
}

apt_install() {
	command -v apt-get >/dev/null || die "there is no apt-get here: install $* with this system's package manager"
	say "installing $* from Debian"
	# A broken third-party source fails the update; what matters is whether the install works.
	as_root apt-get -qq update || true
	as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends "$@" >/dev/null
}

has_program() { PATH=$PATH:/usr/sbin command -v "$1" >/dev/null; }

# need_program PROGRAM [PACKAGE...]
need_program() {
	local program=$1
	shift
	has_program "$program" || apt_install "${@:-$program}"
}

# Debian starts a daemon when it installs one. Tests start their own, so turn that one off.
need_daemon() {
	has_program "$1" && return
	apt_install "$1"
	if [[ -d /run/systemd/system ]]; then
		say "turning off the $1 service, which the tests do not use"
		as_root systemctl --quiet disable --now "$1"
	fi
}

# without_main_cluster ROOT COMMAND... keeps Debian's PostgreSQL packages from creating a cluster under ROOT.
without_main_cluster() (
	conf=$1$no_cluster_conf
	shift
	as_root mkdir -p "${conf%/*}"
	trap 'as_root rm -f "$conf"' EXIT
	echo 'create_main_cluster = false' | as_root tee "$conf" >/dev/null
	"$@"
)

need_any_postgresql() {
	local program
	for program in "$servers"/pg*/bin/postgres /usr/lib/postgresql/*/bin/postgres /usr/pgsql-*/bin/postgres postgres; do
		if [[ $("$program" --version 2>/dev/null) =~ \)\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 14)); then
			return
		fi
	done
	has_program apt-get || die "install PostgreSQL 14 or newer, and put its bin directory on PATH"
	without_main_cluster "" apt_install postgresql
}

make_servers_dir() {
	mkdir -p "$servers" 2>/dev/null && [[ -w $servers ]] && return
	as_root install -d -o "$EUID" "$servers"
}

# need_conda DIRECTORY SPEC
need_conda() {
	local prefix=$servers/$1 spec=$2
	[[ -e $prefix/$marker ]] && return
	has_program micromamba || die "$spec comes from conda-forge, and Debian packages no client for it.
Install micromamba (see its manual), put it on PATH and try again.
Until then, 'go test ./...' runs on the servers that are here and skips the rest."
	say "installing $spec from conda-forge in $prefix"
	make_servers_dir
	rm -rf "$prefix"
	micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$spec"
	touch "$prefix/$marker"
}

need_postgresql() {
	local major
	for major; do
		[[ -x /usr/lib/postgresql/$major/bin/postgres ]] || need_conda "pg$major" "postgresql=$major"
	done
}

# Prints the machine's Debian mirror; nothing means debootstrap's default.
debian_mirror() {
	# shellcheck disable=SC2016 # The variable is apt's.
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | grep -m1 -E '^https?:' || true
}

# Debian has TimescaleDB from trixie on, and it needs trixie's libraries.
need_timescale() {
	local root=$servers/trixie mirror
	[[ -e $root/$marker ]] && return
	need_program debootstrap
	say "installing TimescaleDB in a Debian trixie chroot at $root"
	make_servers_dir
	as_root rm -rf --one-file-system "$root"
	mirror=$(debian_mirror)
	as_root /usr/sbin/debootstrap --variant=minbase trixie "$root" ${mirror:+"$mirror"} >/dev/null ||
		die "debootstrap failed: see $root/debootstrap/debootstrap.log"
	printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin "$root/usr/sbin/policy-rc.d" # Start no service.
	without_main_cluster "$root" as_root env -u TMPDIR DEBIAN_FRONTEND=noninteractive LC_ALL=C \
		/usr/sbin/chroot "$root" apt-get -qq -o Dpkg::Use-Pty=0 install --no-install-recommends postgresql-17-timescaledb >/dev/null
	as_root /usr/sbin/chroot "$root" apt-get clean
	as_root chmod 1777 "$root/dev/shm"
	as_root touch "$root/$marker"
}

[[ $servers == /* ]] || die "INGESTGUARD_SERVERS must be an absolute path, not $servers"
readonly goal=${1:-}
case $goal in
demo)
	need_any_postgresql
	;;
compiler) # The race detector needs cgo.
	need_program make
	need_program gcc gcc libc6-dev
	;;
servers)
	need_daemon pgbouncer
	need_daemon prometheus-alertmanager
	need_timescale
	need_postgresql 14 15 18
	;;
servers-wide)
	need_postgresql 16 17
	;;
lint) # Prints the linter's path.
	need_conda "golangci-lint-$linter_version" "golangci-lint=$linter_version" >&2
	echo "$servers/golangci-lint-$linter_version/bin/golangci-lint"
	;;
*)
	die "usage: scripts/install.sh demo | compiler | servers | servers-wide | lint"
	;;
esac
