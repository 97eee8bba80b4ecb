package input

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	utf16 "golang.org/x/text/encoding/unicode"
)

func TestTextReadsAFileHoweverItWasSaved(t *testing.T) {
	const clean = "$ hostname\nnœud1\n\nmtu 9000\n"
	wide := func(order utf16.Endianness, mark utf16.BOMPolicy) string {
		return must(utf16.UTF16(order, mark).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n")))
	}
	for name, saved := range map[string]string{
		"CRLF":                strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":                 "\ufeff" + clean,
		"UTF-16":              wide(utf16.LittleEndian, utf16.UseBOM),
		"UTF-16 without mark": wide(utf16.BigEndian, utf16.IgnoreBOM),
		"Windows-1252":        strings.ReplaceAll(clean, "œ", "\x9c"),
		"colour and title":    "\x1b]0;root@node1\x07\x1b[01;32m$\x1b[0m" + clean[1:],
		"a corrected typo":    strings.Replace(clean, "hostname", "hostnm\bame", 1),
		"a pager's prompt":    strings.Replace(clean, "mtu", "--More--\r        \rmtu", 1),
		"no-break space":      strings.Replace(clean, "mtu ", "mtu\u00a0", 1),
		"padding":             clean + "\x00\x00\x1a",
	} {
		if got, ok := Text([]byte(saved)); !ok || got != clean {
			t.Errorf("%s: got %q, %v", name, got, ok)
		}
	}
	if got, _ := Text([]byte("```console\r\n" + clean + "```\n")); got != "\n"+clean+"\n" {
		t.Errorf("in a code fence: got %q", got)
	}
	if _, ok := Text([]byte("\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x03")); ok {
		t.Error("a program was taken for text")
	}
}

func summarise(blocks []Block) []string {
	var lines []string
	for _, b := range blocks {
		line := fmt.Sprintf("%s|%s|%d|%s", b.Device, b.Command(), b.Line, strings.TrimSpace(b.Text))
		if !b.At.IsZero() {
			line += fmt.Sprint("|", b.At.Unix())
		}
		if b.Filtered {
			line += "|filtered"
		}
		lines = append(lines, line)
	}
	return lines
}

func TestSplitKnowsPrompts(t *testing.T) {
	for prompt, device := range map[string]string{
		"$ ": "", "# ": "", "bash-5.1# ": "", "~ $ ": "", `PS C:\Users\ops> `: "",
		"ops@node1:~$ ": "node1", "[root@node1 ~]# ": "node1", "(venv) ops@node1 src % ": "node1", "node1:~ # ": "node1",
		"[10:15:02] ops@node1:/tmp$ sudo -u root ": "node1", "$ sudo LC_ALL=C /usr/sbin/": "",
	} {
		got := summarise(Split("log.txt", prompt+"ethtool -a eth0 2>&1\nRX: off\n"))
		if want := []string{device + "|ethtool -a eth0|2|RX: off"}; !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", prompt, got, want)
		}
	}
}

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		name, file, text string
		want             []string
	}{
		{"a late hostname", "log", "$ rdma link\nup\n$ hostname\nnode1\n", []string{"node1|rdma link|2|up"}},
		{"two hosts", "log", "$ hostname\na\n$ ibstat\n1\n$ hostname\nb\n$ ibstat\n2\n", []string{"a|ibstat|4|1", "b|ibstat|8|2"}},
		{"hostname failed", "log", "$ hostname\nsh: hostname: not found\n$ ibstat\n1\n", []string{"|ibstat|4|1"}},
		{"dates and sleep", "log", "$ date +%s; ibstat\n1790000000\n1\n$ sleep 10\n$ ibstat\n2\n", []string{"|ibstat|3|1|1790000000", "|ibstat|6|2|1790000010"}},
		{"a filter", "log", "$ ibstat | grep Rate\n1\n$ ibstat | less\n2\n", []string{"|ibstat|2|1|filtered", "|ibstat|4|2"}},
		{"a comment is no prompt", "leaf.conf", "hostname leaf1\n# ethtool -a eth0\n", []string{"||1|hostname leaf1\n# ethtool -a eth0"}},
		{"a sosreport's file", "sos/sos_commands/networking/ethtool_-S_ens1", "1\n", []string{"|ethtool -S ens1|1|1"}},
	} {
		if got := summarise(Split(c.file, c.text)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestParseTime(t *testing.T) {
	want := time.Date(2026, 9, 21, 14, 13, 20, 0, time.UTC)
	for _, text := range []string{"1790000000", "1790000000.N", "Mon Sep 21 14:13:20 UTC 2026", "Mon 21 Sep 2026 02:13:20 PM UTC", "2026-09-21T16:13:20+02:00"} {
		if got := ParseTime(text); !got.Equal(want) {
			t.Errorf("%q: got %v", text, got)
		}
	}
	if got := ParseTime("date: not found"); !got.IsZero() {
		t.Errorf("got %v", got)
	}
}

func FuzzSplit(f *testing.F) {
	f.Add([]byte("ops@node1:~$ date +%s; sudo -u root ethtool -S eth0 | grep 'rx' >out\r\n1790000000\n$ hostname\nnode1\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text, _ := Text(data)
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\x1b\r") {
			t.Errorf("unclean text %q", text)
		}
		for _, block := range Split("log", text) {
			if block.Line < 1 || !strings.Contains(text, block.Text) {
				t.Errorf("the block %+v is not part of the text", block)
			}
		}
	})
}

func init() {
	AddPrograms(Program{Name: "ethtool"}, Program{Name: "rdma"}, Program{Name: "ibstat", Bare: true})
}

func TestARedrawnPromptDoesNotEndAListing(t *testing.T) {
	blocks := Split("leaf1.log", "leaf1# show run\ninterface Ethernet1/1\nleaf1# \ninterface Ethernet1/2\nleaf1# show version\nNXOS\n")
	if len(blocks) != 2 || !strings.Contains(blocks[0].Text, "Ethernet1/2") {
		t.Errorf("got %+v, want two blocks, and both interfaces in the first", blocks)
	}
}
