package sonic

import (
	"testing"

	st "github.com/rocevet/rocevet/internal/collect/switches/switchtest"
	"github.com/rocevet/rocevet/internal/fabric"
)

func TestAWatchdogWithoutAMask(t *testing.T) {
	const listing = "admin@leaf1:~$ show pfcwd config\n     PORT    ACTION    DETECTION TIME    RESTORATION TIME\n" +
		"---------  --------  ----------------  ------------------\nEthernet0      drop               200                 200\n"
	watchdog := func(version string) fabric.Fact[fabric.Watchdog] {
		patch := `{"PORT_QOS_MAP": {"Ethernet0": {"pfcwd_sw_enable": null}}, "VERSIONS": {"DATABASE": {"VERSION": "` + version + `"}}}`
		config := leaf(t).Replace(t, `"pfcwd_sw_enable"`, `"NULL"`)
		model := st.Read(t, newReader(), config, st.File{Path: "patch.json", Text: patch}, st.File{Path: "show.txt", Text: listing})
		return st.Only(t, model).Port("Ethernet0").QoS.Watchdog
	}
	st.Want(t, watchdog("version_202311_03"), fabric.Watchdog{})
	st.Want(t, watchdog("version_3_0_5"), fabric.Watchdog{})
	st.WantUnknown(t, watchdog(""), fabric.Absent)
	if old := watchdog("version_2_0_0"); !old.Value().Enabled {
		t.Errorf("got %v before the mask existed", old)
	}
}

func TestQueuesOfAChassis(t *testing.T) {
	marks := func(name, queues string) fabric.Fact[bool] {
		text := `{"PORT_QOS_MAP": {"Ethernet0": {"pfc_enable": "3"}}, "WRED_PROFILE": {"W": {"ecn": "ecn_all"}}, "QUEUE": {` + queues + `}}`
		return st.Only(t, st.Read(t, newReader(), st.File{Path: name, Text: text})).Port("Ethernet0").QoS.Class(3).ECN.Enabled
	}
	const first, second = `"lc1|asic0|Ethernet0|3": {"wred_profile": "W"}`, `"lc2|asic0|Ethernet0|3": {}`
	st.Want(t, marks("qos.json", first), true)
	st.Want(t, marks("lc1-qos.json", first+","+second), true)
	st.Want(t, marks("lc2-qos.json", first+","+second), false)
	st.WantUnknown(t, marks("qos.json", first+","+second), fabric.NotUnderstood)
}
