#!/usr/bin/env bash
# Unpacks Debian's kernel and its headers into the folder $1, and builds an
# initramfs there. Nothing is installed, so the machine's boot path stays as it is.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
target=$(realpath -m "$1")
here=$(dirname "$(realpath "$0")")

dependency() { # of the package $1, the first whose name starts with $2
	apt-cache depends "$1" | awk -v prefix="$2" '/Depends:/ && index($2, prefix) == 1 && !seen++ { print $2 }'
}

# The versioned package names change with every update, and old lists would name
# one that the mirror no longer has.
[ "$(id -u)" != 0 ] || apt-get update -qq || true
kernel=${KERNEL_PACKAGE:-linux-image-6.12-amd64}
image=$(dependency "$kernel" linux-image-) || true
if [ -z "$image" ]; then
	echo "apt does not know $kernel. It is in Debian 12's security suite: add that, and run apt-get update." >&2
	exit 1
fi
version=${image#linux-image-}
headers=linux-headers-$version
common=$(dependency "$headers" linux-headers-)
kbuild=$(dependency "$headers" linux-kbuild-)

mkdir -p "$(dirname "$target")"
work=$(mktemp -d "$target.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
apt-get -qq -o APT::Sandbox::User="$(id -un)" download busybox-static "$image" "$headers" "$common" "$kbuild"
mkdir tree
for package in *.deb; do
	dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C tree
done
[ -e tree/lib/modules ] || { mkdir -p tree/lib && ln -s ../usr/lib/modules tree/lib/modules; }
depmod -b tree "$version"
sed -i "s|/usr/src/|$target/usr/src/|" "tree/usr/src/$headers/Makefile"
ln -s "usr/src/$headers" tree/headers
ln -s "boot/vmlinuz-$version" tree/vmlinuz

mkdir -p initramfs/{bin,modules,root}
cp "$(find tree -type f -path '*bin/busybox')" tree/busybox
cp tree/busybox initramfs/bin/
install -m 755 "$here/guest/initramfs-init.sh" initramfs/init
modprobe -d tree -S "$version" --show-depends -a virtio_pci 9pnet_virtio 9p |
	awk '$1 == "insmod" && !seen[$2]++ { printf "%02d %s\n", NR, $2 }' |
	while read -r order module; do
		xz -dcf "$module" >"initramfs/modules/$order.ko"
	done
(cd initramfs && find . | cpio --quiet -o -H newc) >tree/initramfs

rm -rf "$target"
mv tree "$target"
