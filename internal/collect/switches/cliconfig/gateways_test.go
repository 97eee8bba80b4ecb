package cliconfig_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	st "github.com/rocevet/rocevet/internal/collect/switches/switchtest"
	"github.com/rocevet/rocevet/internal/render/settings"
	"github.com/rocevet/rocevet/rules"
)

// mtuChange is a change to a fixture, with lines set apart by semicolons.
func mtuChange(name, lines string, status rules.Status) change {
	return change{name, strings.ReplaceAll(lines, ";", "\n"), "net/mtu", status}
}

func TestEOSRoutedMTU(t *testing.T) {
	const (
		svi    = "interface Vlan70; ip address virtual 10.0.0.1/24;"
		access = "interface Ethernet1/1; switchport; switchport access vlan 70;"
		trunk  = "interface Ethernet1/1; switchport; switchport mode trunk;"
	)
	testChanges(t, "eos.cfg", "Ethernet1/1", []change{
		mtuChange("default", access+svi, rules.Warn),
		mtuChange("raised in a range", access+svi+"interface vlan 60-80; mtu 9000", rules.Pass),
		mtuChange("raised for all", access+svi+"interface defaults; mtu 9000", rules.Pass),
		mtuChange("shut down", access+svi+" shutdown", rules.Pass),
		mtuChange("no address", access+"interface Vlan70; mtu 1500", rules.Pass),
		mtuChange("not understood", access+svi+" mtu big", rules.Unknown),
		mtuChange("routed port", "interface Vlan1; ip address 10.0.0.1/24", rules.Pass),
		mtuChange("trunk of all", svi+trunk, rules.Warn),
		mtuChange("trunk of others", svi+trunk+" switchport trunk allowed vlan 1-69,71-200", rules.Pass),
		mtuChange("added", svi+trunk+" switchport trunk allowed vlan 5; switchport trunk allowed vlan add 60-130", rules.Warn),
		mtuChange("removed", svi+trunk+" switchport trunk allowed vlan remove 70", rules.Pass),
		mtuChange("excepted", svi+trunk+" switchport trunk allowed vlan except 70", rules.Pass),
		mtuChange("small MRU", "interface Ethernet1/1; l2 mru 4200", rules.Fail),
		mtuChange("subinterface", "interface Ethernet1/1.5; mtu 1500; ip address 10.0.0.1/24", rules.Warn),
	})
	testChanges(t, "eos.cfg", "Ethernet2/1", []change{
		mtuChange("only on the member", "interface Port-Channel10; no mtu;interface Ethernet2/1; mtu 9214", rules.Fail),
	})
}

func TestNXOSRoutedMTU(t *testing.T) {
	const routed = "interface port-channel10; switchport access vlan 70;interface Vlan70; ip address 10.0.0.1 255.255.255.0;"
	testChanges(t, "nxos.cfg", "Ethernet1/2", []change{mtuChange("default", routed, rules.Warn), mtuChange("raised", routed+" mtu 9216", rules.Pass)})
}

func TestNXOSNoDropClassWithoutMTU(t *testing.T) {
	peer := st.File{Path: "peer.cfg", Text: strings.Replace(fixture(t, "nxos.cfg").Text, "hostname leaf1", "hostname leaf2", 1)}
	cables := st.File{Path: "cables.csv", Text: "device,port,peer_device,peer_port\nleaf1,Ethernet1/1,leaf2,Ethernet1/1\n"}
	a := read(t, peer, cables, appended(fixture(t, "nxos.cfg"), "policy-map type network-qos NETWORK\n class type network-qos c-8q-nq3\n  no mtu"))
	a.want("fabric/mtu", "Ethernet1/1", rules.Pass)
	a.wantAlarms("warn net/mtu")
}

func TestNXOSInsertBeforeWithType(t *testing.T) {
	a := read(t, appended(fixture(t, "nxos.cfg"),
		"class-map type qos FIRST\n match dscp 26\npolicy-map type qos CLASSIFY\n class type qos FIRST insert-before type qos ROCE\n  set qos-group 1"))
	a.want("qos/dscp-map", "Ethernet1/1", rules.Fail)
}

func TestEveryVLANOnEveryPortIsRefused(t *testing.T) {
	a := read(t, appended(fixture(t, "eos.cfg"), "interface Ethernet100-700\n switchport mode trunk\ninterface Vlan1-4094\n ip address 10.0.0.1/24"))
	a.wantVerdict(rules.Incomplete)
}

func TestShowListsRoutedMTU(t *testing.T) {
	a := read(t, appended(fixture(t, "eos.cfg"), "interface Vlan1\n ip address 10.0.0.1/24"))
	shown, err := json.Marshal(settings.Of(a.model))
	if err != nil || !strings.Contains(string(shown), `"routed_mtu":{"vlan1":1500}`) {
		t.Errorf("got %s, %v", shown, err)
	}
}

func TestOS10RoutedMTU(t *testing.T) {
	const (
		trunk = "interface ethernet1/1/1; switchport mode trunk; switchport trunk allowed vlan 70; switchport trunk allowed vlan 80;"
		svi   = "interface vlan70; ip address 10.0.0.1/24;"
	)
	testChanges(t, "os10.cfg", "ethernet1/1/1", []change{
		mtuChange("default mtu", trunk+svi, rules.Pass),
		mtuChange("short of the overhead", trunk+svi+" mtu 4200", rules.Warn),
		mtuChange("only on the member", "no default mtu;interface port-channel7;interface ethernet1/1/1; channel-group 7; mtu 9216", rules.Unknown),
		mtuChange("beside an unknown port", "no default mtu;"+trunk+svi+" mtu 1532", rules.Unknown),
		mtuChange("taken off", svi+" mtu 1532;"+trunk+" no switchport trunk allowed vlan 70", rules.Pass),
	})
}

func TestSONiCCLIRoutedMTU(t *testing.T) {
	const routed = "interface Ethernet0; switchport access Vlan 70;interface Vlan70; ip anycast-address 10.0.0.1/24;"
	testChanges(t, "sonic-cli.cfg", "Ethernet0", []change{mtuChange("default", routed, rules.Pass), mtuChange("lowered", routed+" mtu 1500", rules.Warn)})
}

func TestJunosRoutedMTU(t *testing.T) {
	const (
		vlan    = "set vlans blue vlan-id 70 l3-interface irb.7;set interfaces irb unit 7 family inet address 10.0.0.1/24;"
		small   = vlan + "set interfaces irb unit 7 family inet mtu 1500;"
		members = "set interfaces ae0 unit 0 family ethernet-switching vlan members "
	)
	testChanges(t, "junos.conf", "et-0/0/8", []change{
		mtuChange("unstated", vlan+members+"blue", rules.Pass),
		mtuChange("by name", small+members+"blue", rules.Warn),
		mtuChange("by range", vlan+"set interfaces irb mtu 4200;"+members+"[ 5 60-80 ]", rules.Warn),
		mtuChange("by unit", small+"set vlans blue interface ae0.70", rules.Warn),
		mtuChange("another VLAN", small+members+"red", rules.Pass),
		mtuChange("only on the member", "delete interfaces ae0 mtu;"+members+"red", rules.Fail),
	})
}

func TestSONiCRoutedMTU(t *testing.T) {
	const config = `{"PORT": {"Ethernet0": {"speed": "100000", "admin_status": "up"}}, "PORT_QOS_MAP": {"Ethernet0": {"pfc_enable": "3"}},
"PORTCHANNEL": {"PortChannel1": {}}, "PORTCHANNEL_MEMBER": {"PortChannel1|Ethernet0": {}},
"VLAN": {"Vlan70": {"mtu": %q}}, "VLAN_MEMBER": {"Vlan70|PortChannel1": {}}, "VLAN_INTERFACE": {"Vlan70|10.0.0.1/24": {}}}`
	for mtu, status := range map[string]rules.Status{"1500": rules.Warn, "9100": rules.Pass, "0": rules.Pass} {
		read(t, st.File{Path: "config_db.json", Text: fmt.Sprintf(config, mtu)}).want("net/mtu", "Ethernet0", status)
	}
}

func TestCumulusRoutedMTU(t *testing.T) {
	const config = `nv set system hostname leaf1
nv set qos roce
nv set interface swp1-3 bridge domain br_default
nv set interface swp2 bridge domain br_default vlan 5,60-69
nv set interface swp3 bridge domain br_default access 80
nv set interface bond1 bond member swp4
nv set interface bond1 bridge domain br_default access 70
nv set interface vlan70 ip address 10.0.0.1/24
nv set interface vlan80 ip address 10.0.1.1/24
nv set interface vlan70 link mtu 1500
`
	a := read(t, text(config))
	a.wantNoNotes()
	for port, status := range map[string]rules.Status{"swp1": rules.Warn, "swp2": rules.Pass, "swp3": rules.Pass, "swp4": rules.Warn} {
		a.want("net/mtu", port, status)
	}
}

func TestHostAddressesTellWhetherRoCEIsRouted(t *testing.T) {
	host := func(n int, address string) st.File {
		return st.File{Path: fmt.Sprint("node", n, ".txt"), Text: fmt.Sprintf(`$ hostname
node%d
$ rdma link
link mlx5_0/1 state ACTIVE physical_state LINK_UP netdev eth0
$ show_gids
DEV	PORT	INDEX	GID	IPv4	VER	DEV
mlx5_0	1	3	0000:0000:0000:0000:0000:ffff:%s		v2	eth0
`, n, address)}
	}
	leaf := appended(fixture(t, "eos.cfg"), "interface Ethernet4/1-2\n switchport mode trunk\ninterface Vlan70\n ip address 10.0.0.1/24")
	cables := st.File{Path: "cables.csv", Text: "device,port,peer_device,peer_port\nnode1,eth0,leaf1,Ethernet4/1\nnode2,eth0,leaf1,Ethernet4/2\n"}
	read(t, leaf, cables, host(1, "0a00:0002"), host(2, "0a00:0003")).want("net/mtu", "Ethernet4/1", rules.Warn)
	routed := read(t, leaf, cables, host(1, "0a00:0002"), host(2, "0a00:0103"))
	routed.want("net/mtu", "Ethernet4/1", rules.Fail)
	routed.want("net/mtu", "Ethernet4/2", rules.Pass)
}
