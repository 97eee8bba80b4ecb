package input

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestSplitLearnsAnyPrompt(t *testing.T) {
	for prompt, device := range map[string]string{
		"➜  ~ ": "", "➜  src git:(main) ✗ ": "", "❯ ": "", "~/src ❯ ": "", "λ ": "", "+ ": "", "+run.sh:3> ": "",
		"[PROD] root@node1:~# ": "node1", "[jdoe@corp.example.com@node1 ~]$ ": "node1", "(base) [ops@node1 ~]$ ": "node1",
		"ops@node1 ~ [1]> ": "node1", " ops@node1 \ue0b0 ~ \ue0b0 ": "node1", "[node1]: PS /home/ops> ": "node1",
		"┌──(ops㉿node1)-[~]\n└─$ ": "node1", "╭─ops@node1 ~\n╰─ ": "node1", "\nops in 🌐 node1 in ~\n❯ ": "node1",
		"ops@node1 MINGW64 ~\n$ ": "node1", "# ops @ node1 in ~ [11:02:00]\n$ ": "node1", "my lab 11:02 $ ": "", "[lab] ": "",
	} {
		text := ""
		for _, entry := range []string{"ethtool -a eth0\nRX: off", "uptime\n1 day", "ibstat\nup", "rdma link\ndown"} {
			text += prompt + entry + "\n"
		}
		n := strings.Count(prompt, "\n") + 2
		want := []string{
			fmt.Sprintf("%s|ethtool -a eth0|%d|RX: off", device, n), fmt.Sprintf("%s|uptime|%d|1 day", device, 2*n),
			fmt.Sprintf("%s|ibstat|%d|up", device, 3*n), fmt.Sprintf("%s|rdma link|%d|down", device, 4*n),
		}
		if got := summarise(Split("log", text)); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", prompt, got, want)
		}
	}
}

// The files are recordings of real shells at 80 columns, with commands corrected, recalled, wrapped and pasted.
func TestEditedCommands(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish"} {
		text, _ := Text(must(os.ReadFile("testdata/" + shell + ".log")))
		var got []string
		for _, b := range Split("log", text) {
			if strings.Contains(b.Text, "Pause") {
				got = append(got, b.Command())
			}
		}
		for i := range 4 {
			if want := fmt.Sprint("ethtool -a eth", i+1); !slices.Contains(got, want) {
				t.Errorf("%s: %q is not among %q in\n%s", shell, want, got, text)
				break
			}
		}
		if shell == "bash" && !slices.Equal(got[4:], []string{"ethtool -a eth5", "ethtool -a eth6"}) {
			t.Errorf("the wrapped commands: got %q", got)
		}
	}
}

func TestSplitDropsTimestamps(t *testing.T) {
	for stamp, at := range map[string]string{
		"[2026-09-21 14:13:20.000] ": "|1790000000", "2026-09-21T14:13:20.0000000Z ": "|1790000000", "1790000000.25 ": "|1790000000",
		"[Mon Sep 21 14:13:20.000 2026] ": "|1790000000", "Sep 21 14:13:20 ": "", "14:13:20.123: ": "", "[14:13:20]": "",
	} {
		text := "=~=~= PuTTY log =~=~=\n" + stamp + "ops@node1:~$ ibstat\n" + stamp + "a\n" + stamp + "  b\n"
		if got := summarise(Split("log", text))[1:]; !slices.Equal(got, []string{"node1|ibstat|3|a\n  b" + at}) {
			t.Errorf("%q: got %q", stamp, got)
		}
	}
}

func TestSplitLeavesOtherFilesWhole(t *testing.T) {
	for _, text := range []string{
		strings.Repeat("Sep 21 14:13:20.123456 leaf1 NOTICE swss#orchagent: :- storm\n", 5),
		strings.Repeat("driver: mlx5_core\nversion: 6.8\nbus-info: 0000:3b:00.0\n", 9),
		"1: lo    inet 127.0.0.1/8\n1: lo    inet6 ::1/128\n2: eth0    inet 10.0.0.1/24\n",
		"interface Ethernet1\n   description a > ip link\nmtu 9000 # ethtool -a eth0\n+ mtu 9000\n",
		"0: mlx5_0: node_type ca\n1: mlx5_1: node_type ca\n",
		"rx_prio3_pause: 1\nrx_prio4_pause: 2\n",
	} {
		if got := Split("dir/log", text); len(got) != 1 || got[0].Text != text || got[0].Group != "dir" {
			t.Errorf("%q: got %q", text, summarise(got))
		}
	}
}

func TestSplitTellsMachinesApart(t *testing.T) {
	const rule, inSysfs = "----------------\n", "/sys/class/net/eth0/address:02:00:00:00:00:01"
	link := func(last int) string { return fmt.Sprintf("2: eth0: <UP>\n link/ether 02:00:00:00:00:0%d", last) }
	for _, c := range []struct {
		name, text string
		want       []string
	}{
		{"interleaved", "a1: $ ibstat\nb1: $ ibstat\nb1: 2\na1: 1\n", []string{"a1|ibstat|2|1", "b1|ibstat|3|2"}},
		{
			"pdsh", "$ pdsh -w a,b 'date +%s; ibstat'\na: 1790000000\nb: 1790000005\na: 1\nb: 2\n",
			[]string{"a|ibstat|3|1|1790000000", "b|ibstat|4|2|1790000005"},
		},
		{"srun", "$ srun -l -N 2 ibstat\n0: x\n1: y\n", []string{"log (task 0)|ibstat|2|x", "log (task 1)|ibstat|3|y"}},
		{"srun with names", "$ srun -l ibstat\n0: x\n$ srun -l hostname\n0: a\n", []string{"a|ibstat|2|x"}},
		{"clush -b", "$ clush -bw n[08-09] ibstat\n" + rule + "n[08-09] (2)\n" + rule + "1\n", []string{"n08|ibstat|5|1", "n09|ibstat|5|1"}},
		{
			"a script through dshbak",
			"me@m:~$ pdsh -a sh c.sh | dshbak\n" + rule + "a\n" + rule + "$ ibstat\n1\n" + rule + "b\n" + rule + "$ ibstat\n2\nme@m:~$ ibstat\n3\n",
			[]string{"a|ibstat|6|1", "b|ibstat|11|2", "m|ibstat|13|3"},
		},
		{
			"ansible", "$ ansible all -a ibstat\na | CHANGED | rc=0 >>\n1\nb | FAILED | rc=1 >>\n2non-zero return code\n",
			[]string{"a|ibstat|3|1", "b|ibstat|5|2"},
		},
		{"ansible -o", `a | CHANGED | rc=0 | (stdout) $ ibstat\n1\n$ rdma link\n2` + "\n", []string{"a|ibstat|1|1", "a|rdma link|1|2"}},
		{"ansible's JSON", `{"plays": [{"tasks": [{"hosts": {` + "\n" + `"a": {"cmd": ["ibstat"], "stdout": "1"}}}]}]}`, []string{"a|ibstat|2|1"}},
		{"ansible's YAML", "TASK [x] ***\nchanged: [a] => changed=true\n  cmd: ibstat\n  stdout: |-\n    1\n", []string{"a|ibstat|5|1"}},
		{"a remote command", "$ ssh -p 22 root@a sudo ibstat\n1\n$ ibstat\n2\n", []string{"a|ibstat|2|1", "|ibstat|4|2"}},
		{
			"logins", "$ ssh a\n$ sudo -i\n$ exit\n$ ibstat\n1\nConnection to a closed.\n$ ssh b\nssh: no route\n$ ibstat\n2\n",
			[]string{"a|ibstat|5|1\nConnection to a closed.", "|ibstat|10|2"},
		},
		{"stock names", "$ ssh a\nadmin@sonic:~$ show x\n1\nadmin@sonic:~$ exit\n$ ssh b\nadmin@sonic:~$ show x\n2\n", []string{"a|show x|3|1", "b|show x|7|2"}},
		{
			"other addresses", "$ ibstat\n1\n$ ip link\n" + link(1) + "\n$ ibstat\n2\n$ ip link\n" + link(2) + "\n$ ip link\n" + link(1),
			[]string{"|ibstat|2|1", "|ip link|4|" + link(1), "log (from line 6)|ibstat|7|2", "log (from line 6)|ip link|9|" + link(2), "|ip link|12|" + link(1)},
		},
		{
			"an address that was set", "$ ip link\n" + link(1) + "\n$ ip link set eth0 address x\n$ ip link\n" + link(2),
			[]string{"|ip link|2|" + link(1), "|ip link|6|" + link(2)},
		},
		{
			"a bond's member", "$ ip link\n" + link(1) + " permaddr 02:00:00:00:00:02\n$ grep -H . /sys/class/net/eth0/address\n" + inSysfs,
			[]string{"|ip link|2|" + link(1) + " permaddr 02:00:00:00:00:02", "|grep -H . /sys/class/net/eth0/address|5|" + inSysfs},
		},
		{"a traced pipe", "+ ibstat\n+ grep a\n1\n+ sleep 1\n+ head\n+ rdma link\n2\n", []string{"|ibstat|3|1|filtered", "|rdma link|7|2|filtered"}},
	} {
		blocks := slices.DeleteFunc(Split("log", c.text), func(b Block) bool { return isBlank(b.Text) })
		if got := summarise(blocks); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

// The file is a recording of `ansible-playbook -v`, with a command, its `debug`, and a loop.
func TestPlaybook(t *testing.T) {
	text := string(must(os.ReadFile("testdata/playbook.log")))
	var got []string
	for _, b := range Split("log", text) {
		cited := strings.Split(text, "\n")[b.Source(b.Line+3, "").Line-1]
		if got = append(got, b.Device+" "+b.Command()); !strings.Contains(cited, b.Device) || b.At.IsZero() {
			t.Errorf("%+v cites %q", b, cited)
		}
	}
	slices.Sort(got)
	want := "node1 ethtool -a eth1,node1 ethtool -a eth2,node1 ethtool -a eth3,node2 ethtool -a eth1,node2 ethtool -a eth2,node2 ethtool -a eth3"
	if strings.Join(got, ",") != want {
		t.Errorf("got %q", got)
	}
}

func TestSplitNamesWhatItCannotRead(t *testing.T) {
	for text, want := range map[string]string{
		"a1: $ ibstat\na1: 1\nb1: ssh: connect to host b1 port 22: No route to host\n":           "b1 could not be reached",
		"a | UNREACHABLE! => {\n \"unreachable\": true\n}\n":                                     "a was unreachable",
		"TASK [x] ***\nchanged: [a] => {\"cmd\": \"ibstat\", \"stdout\": \"1":                    "cut short",
		"$ for h in a b; do ssh $h ethtool -a eth0; done\nRX: on\nRX: off\n":                     "which host",
		"$ date\n01/02/2026 11:00:00\n$ ethtool -S eth0\n1\n":                                    "use `date +%s`",
		"hca_id: m\nnode_guid: 0200:0000:0000:0001\nhca_id: m\nnode_guid: 0200:0000:0000:0002\n": "several machines",
	} {
		if !slices.ContainsFunc(Split("log", text), func(b Block) bool { return b.Err != nil && strings.Contains(b.Err.Error(), want) }) {
			t.Errorf("%q: no error says %q", text, want)
		}
	}
}

func TestParseTimeInOtherLanguagesAndZones(t *testing.T) {
	want := time.Date(2026, 12, 22, 13, 0, 10, 0, time.UTC)
	for _, text := range []string{
		"Di 22. Dez 14:00:10 CET 2026", "mar. 22 déc. 2026 14:00:10 CET", "mar 22 dic 2026, 14:00:10, CET", "ter 22 dez 2026 10:00:10 -03",
		"Вт 22 дек 2026 16:00:10 MSK", "ti 22.12.2026 15.00.10 +0200", "2026年 12月 22日 火曜日 22:00:10 JST", "2026. 12. 22. (화) 22:00:10 KST",
		"2026年12月22日 星期二 下午09時00分10秒 HKT", "Tue Dec 22 18:30:10 +0530 2026", "Tue Dec 22 05:00:10 AM PST 2026", "12/22/2026 1:00:10 PM",
		"Tue, 22 Dec 2026 08:00:10 -0500", "2026-12-22T13:00:10Z",
	} {
		if got := ParseTime(text); !got.Equal(want) {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
