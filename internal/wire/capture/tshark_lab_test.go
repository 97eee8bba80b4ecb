//go:build lab

package capture

import (
	"bytes"
	"fmt"
	"math/bits"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/testkit/samples"
	"github.com/rocevet/rocevet/internal/wire"
	"github.com/rocevet/rocevet/internal/wire/capture/pcapfile"
	"github.com/rocevet/rocevet/internal/wire/capture/traffic"
)

var tsharkFields = []string{
	"frame.time_epoch", "ip.src", "ipv6.src", "ip.dst", "ipv6.dst", "ip.dsfield", "ipv6.tclass", "vlan.id", "vlan.priority", "udp.srcport",
	"infiniband.bth.opcode", "infiniband.bth.destqp", "infiniband.bth.psn", "infiniband.bth.a", "infiniband.aeth.syndrome",
	"infiniband.reth.dmalen", "infiniband.invariant.crc", "infiniband.mad.attributeid",
	"infiniband.cm.req.localqpn", "infiniband.cm.req.startpsn", "infiniband.cm.req.retrcount", "infiniband.cm.rep.localqpn", "infiniband.cm.rep.startpsn",
	"macc.cbfc.enbv", "macc.cbfc.pause_time.c3", "macc.pause_time", "lldp.tlv.system.name",
}

// ourFields gives what Decode finds, under tshark's names. Numbers are decimal.
func ourFields(record *pcapfile.Record) map[string]string {
	fields := map[string]string{"frame.time_epoch": fmt.Sprintf("%d.%09d", record.Time/1e9, record.Time%1e9)}
	number := func(name string, value uint32) { fields[name] = fmt.Sprint(value) }
	var p wire.Packet
	body := wire.Decode(record.Link, record.Data, &p)
	if pause, ok := wire.ParsePause(body); ok && p.Kind == wire.MACControl && pause.Global {
		number("macc.pause_time", uint32(pause.Quanta[0]))
	} else if ok && p.Kind == wire.MACControl {
		number("macc.cbfc.enbv", uint32(pause.Priorities))
		number("macc.cbfc.pause_time.c3", uint32(pause.Quanta[3]))
	}
	if p.Kind == wire.LLDP {
		ad, _ := wire.ParseLLDP(body)
		fields["lldp.tlv.system.name"] = ad.System
	}
	if !p.IsRoCE() {
		fields["infiniband.bth.opcode"] = ""
		return fields
	}
	if p.Kind == wire.RoCEv2 {
		ip, tos := "ip", "ip.dsfield"
		if p.From.IP().Is6() {
			ip, tos = "ipv6", "ipv6.tclass"
		}
		fields[ip+".src"], fields[ip+".dst"] = p.From.IP().String(), p.To.IP().String()
		number(tos, uint32(p.ToS))
		number("udp.srcport", uint32(p.SourcePort))
	}
	if p.Has(wire.Tagged) {
		number("vlan.id", p.Segment)
		number("vlan.priority", uint32(p.PCP))
	}
	number("infiniband.bth.opcode", uint32(p.Opcode))
	number("infiniband.bth.destqp", p.QP)
	number("infiniband.bth.psn", p.PSN)
	number("infiniband.bth.a", uint32(p.Flags&wire.AckRequested/wire.AckRequested))
	if p.Opcode.Role() == wire.Response && p.Opcode != wire.ReadResponseMiddle {
		number("infiniband.aeth.syndrome", uint32(p.Syndrome))
	}
	if p.Has(wire.HasLength) {
		number("infiniband.reth.dmalen", p.ReadLength)
	}
	if p.Has(wire.ICRCChecked) && p.Opcode != wire.CNP { // tshark does not know where a CNP ends
		number("infiniband.invariant.crc", bits.ReverseBytes32(p.WantedICRC))
	}
	if m, ok := wire.ParseCM(body); ok {
		number("infiniband.mad.attributeid", uint32(m.Type))
		switch m.Type {
		case wire.CMRequest:
			number("infiniband.cm.req.localqpn", m.QP)
			number("infiniband.cm.req.startpsn", m.PSN)
			number("infiniband.cm.req.retrcount", uint32(m.RetryCount))
		case wire.CMReply:
			number("infiniband.cm.rep.localqpn", m.QP)
			number("infiniband.cm.rep.startpsn", m.PSN)
		}
	}
	return fields
}

// compareWithTshark joins the captures in one pcapng file, since tshark is slow to start.
func compareWithTshark(t *testing.T, captures [][]byte) {
	t.Helper()
	var joined bytes.Buffer
	var ours []map[string]string
	w := pcapfile.NewNgWriter(&joined)
	for _, content := range captures {
		r, err := pcapfile.NewReader(bytes.NewReader(content))
		if err != nil {
			t.Fatal(err)
		}
		for record := (pcapfile.Record{}); r.Next(&record) == nil; {
			w.Write(&record, "a comment")
			ours = append(ours, ourFields(&record))
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	// The two protocols are guesses that tshark gets wrong.
	cmd := exec.Command("tshark", "-n", "-r", "-", "--disable-protocol", "tftp", "--disable-protocol", "rpcordma", "-T", "fields", "-E", "occurrence=f")
	for _, field := range tsharkFields {
		cmd.Args = append(cmd.Args, "-e", field)
	}
	cmd.Stdin = &joined
	output, err := cmd.Output()
	lines := strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
	if err != nil || len(lines) != len(ours) {
		t.Fatalf("tshark gave %d lines for %d frames: %v", len(lines), len(ours), err)
	}
	compared, wrong := 0, 0
	for i, line := range lines {
		for column, theirs := range strings.Split(line, "\t") {
			value, decoded := ours[i][tsharkFields[column]]
			if !decoded {
				continue
			}
			if number, err := strconv.ParseUint(strings.NewReplacer("True", "1", "False", "0").Replace(theirs), 0, 64); err == nil {
				theirs = fmt.Sprint(number)
			}
			if compared++; value != theirs {
				t.Errorf("frame %d, %s: got %q, and tshark has %q", i+1, tsharkFields[column], value, theirs)
				if wrong++; wrong == 20 {
					t.FailNow()
				}
			}
		}
	}
	t.Logf("%d fields of %d frames compared", compared, len(lines))
}

func TestLabTsharkAgreesOnGeneratedTraffic(t *testing.T) {
	var captures [][]byte
	for _, ipv6 := range []bool{false, true} {
		file, _ := generate(t, traffic.Scenario{Connections: 3, Handshake: true, IPv6: ipv6, Reads: 0.5, Loss: 0.2, NotReady: 0.2, Mark: 0.05, Pause: 0.02})
		captures = append(captures, file)
	}
	compareWithTshark(t, captures)
}

func TestLabTsharkAgreesOnSamples(t *testing.T) {
	names, err := filepath.Glob(filepath.Join(samples.Path(t, "captures"), "*", "*.pcap*"))
	if err != nil || len(names) == 0 {
		t.Fatal("no samples", err)
	}
	var captures [][]byte
	for _, name := range names {
		content, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(name, "ib-native") { // recognised, and not decoded
			captures = append(captures, content)
		}
	}
	compareWithTshark(t, captures)
}
