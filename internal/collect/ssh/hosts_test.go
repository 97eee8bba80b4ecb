package ssh

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const hostList = "\ufeff# rack 4\r\nnode1\r\n\r\nops@node2:2222, NODE1 # again\r\n\"fd00::7\";ssh://root@[fd00::8]:22\r\n"

func TestParseHosts(t *testing.T) {
	got, err := ParseHosts("hosts", []byte(hostList))
	if want := []Host{{"", "node1", 0}, {"ops", "node2", 2222}, {"", "fd00::7", 0}, {"root", "fd00::8", 22}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	for text, want := range map[string]string{
		"node1\n-oProxyCommand=x": `hosts:2: "-oProxyCommand=x" is not a host`,
		"../node1":                "is not a host",
		"node$(id)":               "is not a host",
		"node1:99999":             "port outside",
		"# none yet":              "lists no host",
	} {
		if _, err := ParseHosts("hosts", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParseHosts(f *testing.F) {
	f.Add([]byte(hostList))
	f.Fuzz(func(t *testing.T, data []byte) {
		hosts, _ := ParseHosts("hosts", data)
		for _, host := range hosts {
			if filepath.Base(host.FileName()) != host.FileName() || strings.HasPrefix(host.Name, "-") || strings.ContainsAny(host.User+host.Name, "$`'\"\\ ") {
				t.Errorf("accepted %+v", host)
			}
		}
	})
}
