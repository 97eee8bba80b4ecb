package live

// readStorage records the kernel's storage over RDMA. No file here holds a secret.
func readStorage(record *recorder) {
	record.folder("/sys/class/iommu")
	for _, controller := range record.tree.children("/sys/class/nvme") {
		if record.optional(controller+"/transport") == "rdma" {
			record.optional(controller + "/address")
		}
	}
	for _, port := range record.tree.children("/sys/kernel/config/nvmet/ports") {
		record.optional(port + "/addr_trtype")
		record.optional(port + "/addr_traddr")
	}
	if _, err := record.tree.list("/sys/class/iscsi_transport/iser"); err == nil {
		for _, adapter := range record.tree.children("/sys/class/scsi_host") {
			record.optional(adapter + "/proc_name")
		}
	}
	for _, target := range record.tree.children("/sys/kernel/config/target/iscsi") {
		for _, group := range record.tree.children(target) {
			for _, portal := range record.tree.children(group + "/np") {
				record.optional(portal + "/iser")
			}
		}
	}
	if record.optional("/sys/module/drbd/version") != "" {
		record.folderBeside("etc", "rdma")
	}
}

// children returns the paths of a folder's entries, and none if it cannot be listed.
func (t *tree) children(folder string) []string {
	names, _ := t.list(folder)
	for i, name := range names {
		names[i] = folder + "/" + name
	}
	return names
}
