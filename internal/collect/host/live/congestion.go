package live

import (
	"errors"
	"io/fs"
	"os"
	"strings"
)

// readConfigfs reads the folders that exist. It makes one only for RDMA-CM, and
// only if allowed: one of a vendor's driver can block that driver's unloading.
func (s *settingsReader) readConfigfs(record *recorder, mayCreate bool) {
	const configfs = "/sys/kernel/config/"
	manager := configfs + "rdma_cm/" + s.name
	var refused error
	if mayCreate {
		switch err := os.Mkdir(s.tree.locate(manager), 0o755); {
		case err == nil:
			defer os.Remove(s.tree.locate(manager))
		case errors.Is(err, fs.ErrNotExist):
			refused = errors.New("configfs is not mounted, or the module rdma_cm is not loaded")
		case !errors.Is(err, fs.ErrExist):
			refused = cause(err)
		}
	}
	for _, p := range s.ports {
		for _, name := range []string{"default_roce_tos", "default_roce_mode"} {
			if path := manager + "/ports/" + p.number + "/" + name; refused != nil {
				record.keep(path, "", refused)
			} else if p.ethernet {
				record.file(path)
			}
		}
		record.filesIn(configfs+"bnxt_re/"+s.name+"/ports/"+p.number+"/cc", "apply")
	}
	record.file(configfs + "irdma/" + s.name + "/roce_dcqcn_enable")
}

// readOFED reads the ECN files that NVIDIA's own driver adds to a netdev.
func readOFED(record *recorder, netdevPath string) {
	for _, point := range []string{"/ecn/roce_np", "/ecn/roce_rp"} {
		record.filesIn(netdevPath+point, "enable")
		record.filesIn(netdevPath + point + "/enable")
	}
}

// readDebugfs reads the DCQCN parameters of the inbox mlx5 driver, unless OFED's files gave them.
func readDebugfs(record *recorder, addresses ...string) {
	isMlx5 := false
	for path, text := range record.Files {
		if strings.Contains(path, "/ecn/roce_") {
			return
		}
		isMlx5 = isMlx5 || strings.HasSuffix(path, "/device/driver") && strings.HasSuffix(text, "/mlx5_core")
	}
	for _, address := range addresses {
		if isMlx5 && strings.Contains(address, ":") {
			record.filesIn("/sys/kernel/debug/mlx5/" + address + "/cc_params")
		}
	}
}
