#!/bin/sh
# Prints a transcript of this host's RoCE settings and counters for `rocevet audit`:
#
#   sh collect.sh > "$(hostname).txt"
#
# It needs no root and changes nothing, unless read_tos is true: then it makes a
# configfs folder for each RDMA device, and removes it again.
window=@WINDOW@
read_tos=@READ_TOS@
sys=@SYSFS@

PATH=$PATH:/usr/sbin:/sbin
LC_ALL=C
export PATH LC_ALL

have() { command -v "$1" >/dev/null 2>&1; }

# run prints a command behind a prompt, and then its output.
run() {
	have "$1" || return 0
	printf '$ %s\n' "$*"
	if $can_time_out; then timeout 30 "$@" 2>&1; else "$@" 2>&1; fi
}

# at runs a command on a path under /sys, which may be a pattern, if it exists.
at() {
	words=$1 pattern=$2
	set -- $pattern
	[ -e "$1" ] || return 0
	printf '$ %s /sys/%s\n' "$words" "$pattern"
	if $can_time_out; then timeout 30 $words "$@"; else $words "$@"; fi 2>&1 |
		sed -e 's|^class/|/sys/&|; s|^kernel/|/sys/&|; s|^\([a-z]*: \)class/|\1/sys/class/|; s|^\([a-z]*: \)kernel/|\1/sys/kernel/|'
}

files() { at 'grep -H .' "$1"; }

# Some files fail to read whenever the kernel has no value for them.
optional() { at 'grep -Hs .' "$1"; }

link() { if [ -L "$1" ]; then at readlink "$1"; fi; }

pci_function() {
	link "$1/device"
	link "$1/device/driver"
	link "$1/device/physfn"
	at ls "$1/device/physfn/net"
	optional "$1/device/*_link_[sw]*"
	optional "$1/device/uevent"
}

rdma_cm() {
	made=false
	if $read_tos && [ ! -d "$1" ] && mkdir "$1"; then made=true; fi
	files "$1/ports/*/default_roce_*"
	if $made; then rmdir "$1"; fi
}

rdma_device() {
	folder=class/infiniband/$1
	files "$folder/node_*"
	optional "$folder/fw_ver"
	optional "$folder/parent"
	pci_function "$folder"
	at ls "$folder/device/net"
	for name in link_layer state phys_state rate; do files "$folder/ports/*/$name"; done
	at 'grep -Hv 0000:0000:0000:0000:0000:0000:0000:0000' "$folder/ports/*/gids/*"
	optional "$folder/ports/*/gid_attrs/*/*"
	optional "$folder/tc/*/traffic_class"
	rdma_cm "kernel/config/rdma_cm/$1"
	optional "kernel/config/bnxt_re/$1/ports/*/cc/*"
	files "kernel/config/irdma/$1/roce_dcqcn_enable"
}

# add_netdev follows VLANs and bonds down to the physical netdevs.
add_netdev() {
	case " $seen " in *" $1 "*) return ;; esac
	[ -d "class/net/$1" ] || return 0
	seen="$seen $1"
	optional "class/net/$1/phys_port_name"
	case $(cat "class/net/$1/phys_port_name" 2>/dev/null) in *pf*) return ;; esac
	[ ! -d "class/net/$1/bridge" ] || return 0
	for name in mtu flags carrier speed address dev_port; do optional "class/net/$1/$name"; done
	link "class/net/$1/master"
	for name in mode slaves; do optional "class/net/$1/bonding/$name"; done
	set -- "$1" "class/net/$1"/lower_*
	if [ -e "$2" ]; then
		if [ ! -d "class/net/$1/bonding" ]; then link "$2"; fi
		shift
		for lower; do add_netdev "${lower##*/lower_}"; done
		return
	fi
	wires="$wires $1"
	if [ -d "class/net/$1/master/bonding" ]; then add_netdev "$(basename "$(readlink "class/net/$1/master")")"; fi
}

wire() {
	pci_function "class/net/$1"
	optional "class/net/$1/qos/trust"
	optional "class/net/$1/ecn/*/*"
	optional "class/net/$1/ecn/*/enable/*"
	run ethtool -i "$1"
	run ethtool -a "$1"
	run ethtool --get-tunable "$1" pfc-prevention-tout
	if have dcb; then
		run dcb pfc show dev "$1"
		run dcb -N app show dev "$1"
		for part in ets buffer dcbx; do run dcb "$part" show dev "$1"; done
	else
		run mlnx_qos -i "$1"
	fi
}

# storage shows the kernel's storage over RDMA. No file here holds a secret.
storage() {
	at ls class/iommu
	for name in transport address; do optional "class/nvme/*/$name"; done
	for name in trtype traddr; do optional "kernel/config/nvmet/ports/*/addr_$name"; done
	if [ -d class/iscsi_transport/iser ]; then optional 'class/scsi_host/*/proc_name'; fi
	# A portal's path holds colons, so it cannot be told from its text in grep's output.
	for portal in kernel/config/target/iscsi/*/*/np/*/iser; do at cat "$portal"; done
	at cat module/drbd/version
	if [ "$sys" = /sys ] && { [ -d module/drbd ] || have drbdadm; }; then
		run modinfo drbd
		run modinfo drbd_transport_rdma
		run ls /etc/rdma
	fi
}

read_counters() {
	for netdev in $wires; do
		run date "$clock"
		run ethtool -S "$netdev"
	done
	for device in $devices; do
		run date "$clock"
		files "class/infiniband/$device/ports/*/hw_counters/*"
		files "class/infiniband/$device/ports/*/counters/port_[rx]*_data"
		for name in rcv xmit; do files "class/infiniband/$device/ports/*/counters/port_${name}_packets"; done
	done
}

main() {
	can_time_out=false clock=+%s seen='' wires=''
	if timeout 5 true 2>/dev/null; then can_time_out=true; fi
	case $(date +%N) in [0-9]*) clock=+%s.%N ;; esac
	cd "$sys" || exit 2

	run uname -n
	run uname -r
	printf '$ ls /sys/class/infiniband\n'
	devices=
	if [ -e class/infiniband ]; then
		devices=$(ls class/infiniband) || exit 2
		printf '%s\n' "$devices"
	fi
	if [ "$sys" = /sys ]; then
		run cat /proc/modules
		run ls /dev/infiniband
	fi
	storage
	[ -n "$devices" ] || return 0

	files 'class/infiniband_verbs/*/ibdev'
	for device in $devices; do
		rdma_device "$device"
		for netdev in $(
			cd "class/infiniband/$device" || exit
			{
				cat parent ports/*/gid_attrs/ndevs/*
				ls device/net
				ls device/physfn/net
			} 2>/dev/null
		); do add_netdev "$netdev"; done
	done
	run ip -d address show
	for netdev in $wires; do wire "$netdev"; done
	optional 'kernel/debug/mlx5/*/cc_params/*'
	run rdma resource show qp
	run lldpctl

	read_counters
	if [ "$window" -gt 0 ]; then
		sleep "$window"
		read_counters
	fi
	return 0
}

main </dev/null
