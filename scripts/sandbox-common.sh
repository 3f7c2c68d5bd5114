# shellcheck shell=bash
# shellcheck disable=SC2154 # The scripts that source this set dir and name.
# What docker-sandbox.sh and kube-sandbox.sh share.

# wait_for SECONDS CMD...
wait_for() {
  local deadline=$((SECONDS + $1)); shift
  until "$@" &>/dev/null; do ((SECONDS < deadline)) || return 1; sleep 0.2; done
}

running() { [[ -f $dir/pid ]] && grep -qzxF -- "$dir" "/proc/$(<"$dir/pid")/cmdline" 2>/dev/null; }
stopped() { ! running; }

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
