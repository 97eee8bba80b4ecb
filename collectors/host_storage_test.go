package collectors_test

import (
	"fmt"
	"testing"

	"github.com/rocevet/rocevet/collectors"
	"github.com/rocevet/rocevet/internal/collect/host/hosttest"
	"github.com/rocevet/rocevet/internal/collect/host/live"
	"github.com/rocevet/rocevet/internal/fabric"
)

func TestTheLiveReaderAndTheScriptFindStorage(t *testing.T) {
	h := hosttest.New(t, 1)
	h.Mkdir("class/iommu/dmar0")
	h.Mkdir("class/iscsi_transport/iser")
	const portal = "kernel/config/target/iscsi/iqn.2026-01.org.example:a/tpgt_1/np/"
	for path, text := range map[string]string{
		"module/drbd/version":                     "9.2.19",
		"class/nvme/nvme0/transport":              "pcie",
		"class/nvme/nvme0/address":                "0000:5e:00.0",
		"class/nvme/nvme1/transport":              "rdma",
		"class/nvme/nvme1/address":                "traddr=198.18.0.9,trsvcid=4420,host_traddr=198.18.0.1",
		"class/scsi_host/host0/proc_name":         "ahci",
		"class/scsi_host/host1/proc_name":         "iscsi_iser",
		"kernel/config/nvmet/ports/1/addr_trtype": "rdma",
		"kernel/config/nvmet/ports/1/addr_traddr": "198.18.0.1",
		"kernel/config/nvmet/ports/2/addr_trtype": "tcp",
		portal + "198.18.0.1:3260/iser":           "1",
		portal + "192.0.2.1:3260/iser":            "0",
	} {
		h.Write(path, text)
	}
	model, err := collectors.ReadHost(t.Context(), collectors.HostOptions{Sysfs: h.Sysfs})
	if err != nil {
		t.Fatal(err)
	}
	for way, model := range map[string]*fabric.Fabric{"live": model, "script": readHostText(t, runScript(t, live.Options{Sysfs: h.Sysfs}))} {
		storage := model.Devices[0].Storage
		got := fmt.Sprint(storage.DRBDVersion.Value(), " ", storage.IOMMU.Value())
		for _, session := range storage.Sessions {
			if got += " " + string(session.Role); session.Local.IsValid() {
				got += "@" + session.Local.String()
			}
		}
		if want := "9.2.19 true nvme-host@198.18.0.1 iser-initiator nvme-target@198.18.0.1 iser-target"; got != want {
			t.Errorf("%s:\n got %s\nwant %s", way, got, want)
		}
	}
}
