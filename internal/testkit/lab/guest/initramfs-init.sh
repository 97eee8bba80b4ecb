#!/bin/busybox sh
# Makes the host's root, read-only, the guest's own, so that the host's programs
# run unchanged. Then it hands over to init.sh in the work folder.
set -e
/bin/busybox --install -s /bin
for module in /modules/*.ko; do insmod "$module"; done

share() { # tag, mount point, options
	mkdir -p "/root$2"
	mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "/root$2"
}

share root / ro,cache=loose
mount -t proc proc /root/proc
mount -t sysfs sysfs /root/sys
mount -t devtmpfs devtmpfs /root/dev
for folder in /run /tmp /var/lib; do mount -t tmpfs tmpfs "/root$folder"; done
share kernel /run/kernel ro,cache=loose
share bin /run/bin ro,cache=loose
share work /run/lab cache=none
exec switch_root /root /bin/bash /run/lab/init.sh
