#!/bin/bash
# Process 1 of a guest. For each job number that arrives on the console it runs
# N.sh of the work folder, and leaves N.pid, N.out, N.err and N.status beside it.
export PATH=/run/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/tmp LC_ALL=C
cd /tmp || exit
ulimit -l unlimited
ln -s /proc/self/fd /dev/fd

# The kernel loads modules on demand through this program.
printf '#!/bin/sh\nexec /sbin/modprobe -d /run/kernel "$@"\n' >/run/modprobe
chmod +x /run/modprobe
echo /run/modprobe >/proc/sys/kernel/modprobe
modprobe() { /run/modprobe "$@"; }
modprobe configfs
mount -t configfs configfs /sys/kernel/config

# For the tests' own changes; docs/tune.md says why. Programs that a test starts get the real one.
dcb() {
	case " $* " in
	*" show "*) command dcb "$@" ;;
	*) [ -z "$(command dcb "$@" 2>&1)" ] || command dcb "$@" ;;
	esac
}

run() {
	set -m # the job gets a process group of its own
	(
		set -e -o pipefail
		echo "$BASHPID" >"$1.pid"
		. "$1.sh"
	) >"$1.out" 2>"$1.err" </dev/null &
	wait -f $!
	echo $? >"$1.status"
}

stty -echo
echo ready >/run/lab/ready
while read -r job; do
	run "/run/lab/$job" 2>/dev/null &
done
