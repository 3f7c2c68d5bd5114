# shellcheck shell=bash
# shellcheck disable=SC2154 # The scripts that source this set kind and self before, and socket and init after.
# What docker-sandbox.sh and kube-sandbox.sh share. Sourcing it takes -d DIR off their arguments.

die() { echo "$kind-sandbox: $*" >&2; exit 1; }
usage() { sed -n "s/^#   \($kind-sandbox.sh \)/\1/p" "$self" >&2; exit 2; }

dir=${TMPDIR:-/tmp}/kafkalab-$kind
if [[ ${1:-} == -d ]]; then (($# >= 3)) || usage; dir=$2; shift 2; fi
dir=$(realpath -m "$dir")
name=kafkalab-$kind-$(cksum <<<"$dir" | cut -d' ' -f1) # network namespace and cgroup
marker=$dir/.$kind-sandbox
export PATH=$dir/tools/bin:$PATH:/usr/sbin:/sbin
((EUID == 0)) || die "run as root"

# wait_for SECONDS CMD...
wait_for() {
  local deadline=$((SECONDS + $1)); shift
  until "$@" &>/dev/null; do ((SECONDS < deadline)) || return 1; sleep 0.2; done
}

running() { [[ -f $dir/pid ]] && grep -qzxF -- "$dir" "/proc/$(<"$dir/pid")/cmdline" 2>/dev/null; }
stopped() { ! running; }
need_running() { running || die "not running; use up first"; }

# claim_dir LONGEST: `down` deletes only a folder that this has marked.
claim_dir() {
  ((${#dir} <= $1)) || die "$dir is too long for a socket path"
  [[ -f $marker || -z $(ls -A "$dir" 2>/dev/null) ]] || die "$dir is not empty and is not a sandbox"
  umask 022
  mkdir -p "$dir" && touch "$marker"
}

install_packages() {
  local package missing=()
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  if ((${#missing[@]})); then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=120 install -qqy \
      --no-install-recommends "${missing[@]}" >"$dir/apt.log"
  fi
}

cgroups() {
  local root
  for root in /sys/fs/cgroup/{,*/}"$name"; do
    [[ ! -d $root ]] || find "$root" -depth -type d
  done
}

remove_cgroups() {
  local group
  for group in $(cgroups); do
    # A paused container cannot die until it is thawed.
    [[ ! -f $group/freezer.state ]] || echo THAWED >"$group/freezer.state"
    rmdir "$group" || true
  done
  [[ -z $(cgroups) ]]
}

stop() {
  # The recorded process outlives its only child, PID 1, and everything under it.
  if running; then ps -o pid= --ppid "$(<"$dir/pid")" | xargs -r kill -KILL || true; fi
  wait_for 30 remove_cgroups || die "cgroup $name is still in use"
  wait_for 30 stopped || die "process $(<"$dir/pid") did not stop"
  [[ ! -e /run/netns/$name ]] || ip netns delete "$name"
  rm -f "$dir/pid" "$socket"
}

shared_command() {
  case ${1:-} in
  exec)
    (($# > 1)) || usage
    need_running
    exec nsenter --net="/run/netns/$name" "${@:2}"
    ;;
  down)
    (($# == 1)) || usage
    [[ -f $marker ]] || exit 0
    stop
    rm -rf --one-file-system "$dir"
    ;;
  _init) (($$ == 1)) || usage; init ;;
  *) usage ;;
  esac
}
