package drbd

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/testkit/samples"
)

const secret = "hunter2"

func (r *parsedFiles) offer(file input.File, text string) (used bool, err error) {
	if r.ReadText(file, text) {
		return true, nil
	}
	for _, block := range input.Split(file.Path, text) {
		ok, err := r.Read(block)
		if used = used || ok; err != nil {
			return true, err
		}
	}
	return used, nil
}

func (r *parsedFiles) configs() []*fabric.DRBDConfig {
	model := &fabric.Fabric{}
	assemble([]*parsedFiles{r}, model)
	return model.Storage.DRBD
}

func readPaths(tb testing.TB, names ...string) []*fabric.DRBDConfig {
	tb.Helper()
	r := &parsedFiles{}
	for _, name := range names {
		err := input.Walk(name, nil, func(file input.File) error {
			data, _ := file.ReadAll()
			text, _ := input.Text(data)
			_, err := r.offer(file, text)
			return err
		})
		if err != nil {
			tb.Fatal(err)
		}
	}
	return r.configs()
}

func writeTree(tb testing.TB, files map[string]string) string {
	tb.Helper()
	root := tb.TempDir()
	for name, text := range files {
		name = filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			tb.Fatal(err)
		}
	}
	return root
}

func shown[T any](fact fabric.Fact[T]) string {
	if !fact.Known() {
		return "?"
	}
	return fmt.Sprintf("%d", any(fact.Value()))
}

// summary gives a line for each connection, mistake and missing file.
func summary(configs []*fabric.DRBDConfig) string {
	var lines []string
	for _, config := range configs {
		for _, c := range config.Connections {
			line := fmt.Sprintf("%s %s %s %s", c.Resource, c.Transport.Or(fabric.Known("?", c.Source)).Value(), shown(c.ReceiveBuffer), shown(c.MaxBuffers))
			for _, path := range c.Paths {
				line += fmt.Sprintf(" %s=%v,%s=%v", path[0].Host, path[0].Address.Value(), path[1].Host, path[1].Address.Value())
			}
			lines = append(lines, line)
		}
		for _, m := range config.Mistakes {
			lines = append(lines, fmt.Sprintf("line %d: %s: %s", m.Source.Line, m.Message, m.Found))
		}
		for _, unread := range config.Unread {
			lines = append(lines, "unread: "+unread.Gap.Detail)
		}
	}
	return strings.Join(lines, "\n")
}

const (
	volume   = "device minor 1; disk /dev/vg/a; meta-disk internal;\n"
	twoHosts = volume + "on a { node-id 0; address 192.0.2.1:7000; } on b { node-id 1; address 192.0.2.2:7000; }\n"
	pair     = " a=192.0.2.1:7000,b=192.0.2.2:7000"
	rdmaNet  = "common { net { transport \"rdma\"; rcvbuf-size 10M; shared-secret \"" + secret + "\"; } }\n"
	plain    = "resource r { " + twoHosts + "}\n"
)

// trees are configurations whose root is drbd.conf. The lab also asks drbdadm about them.
var trees = map[string]struct {
	files map[string]string
	want  string
}{
	"defaults": {map[string]string{"drbd.conf": plain}, "r tcp 0 2048" + pair},
	"includes": {map[string]string{
		"drbd.conf":                 "include \"drbd.d/global_common.conf\";\ninclude \"drbd.d/*.res\";\n",
		"drbd.d/global_common.conf": rdmaNet, "drbd.d/r.res": plain,
	}, "r rdma 10485760 2048" + pair},
	"common comes last": {map[string]string{"drbd.conf": plain + rdmaNet}, "r rdma 10485760 2048" + pair},
	"the innermost wins, option by option": {map[string]string{
		"drbd.conf": rdmaNet + "resource r { " + twoHosts + "net { max-buffers 4k; rcvbuf-size 1M; } connection { host a; host b port 7001; net { rcvbuf-size 512k; } } }",
	}, "r rdma 524288 4096 a=192.0.2.1:7000,b=192.0.2.2:7001"},
	"a template replaces common": {map[string]string{
		"drbd.conf": rdmaNet + "resource r { template-file \"net.template\"; " + twoHosts + "}", "net.template": "common { net { max-buffers 8000; } }",
	}, "r tcp 0 8000" + pair},
	"skip and comments": {map[string]string{
		"drbd.conf": "# drbdadm up r\n# drbdadm down r\nskip { don't { use } this }\n" + plain,
	}, "r tcp 0 2048" + pair},
}

func TestTrees(t *testing.T) {
	for name, tree := range trees {
		root := writeTree(t, tree.files)
		for _, entry := range []string{root, filepath.Join(root, "drbd.conf")} {
			if got := summary(readPaths(t, entry)); got != tree.want {
				t.Errorf("%s, from %s:\n got %s\nwant %s", name, entry, got, tree.want)
			}
		}
	}
}

func TestIncludes(t *testing.T) {
	const inherited = "r rdma 10485760 2048" + pair
	for name, c := range map[string]struct {
		files       map[string]string
		entry, want string
	}{
		"a folder without drbd.conf": {map[string]string{"global_common.conf": rdmaNet, "r.res": plain}, "", inherited},
		"pasted in a code fence":     {map[string]string{"r.res": "```\n" + rdmaNet + plain + "```\n"}, "", inherited},
		"two hosts' folders":         {map[string]string{"a/global_common.conf": rdmaNet, "b/r.res": plain}, "", "r tcp 0 2048" + pair},
		"absolute, in a copy": {map[string]string{
			"drbd.conf": rdmaNet + `include "/etc/drbd.d/*.res";`, "drbd.d/r.res": plain,
		}, "", inherited},
		"absolute, which a copy never takes from this machine": {map[string]string{
			"drbd.conf": `include "/etc/drbd.d/global_common.conf";` + plain,
		}, "drbd.conf", "r ? ? ?" + pair + "\nunread: \"/etc/drbd.d/global_common.conf\" is not among the inputs"},
		"missing": {map[string]string{"drbd.conf": rdmaNet + `include "r.res";`}, "drbd.conf", `unread: "r.res" does not exist`},
		"a circle": {map[string]string{
			"drbd.conf": rdmaNet + `include "r.res";`, "r.res": plain + `include "drbd.conf";`,
		}, "", inherited},
		"a transcript": {map[string]string{
			"a.txt": "a$ cat /etc/drbd.conf\ninclude \"drbd.d/*.res\";\n" + rdmaNet + "a$ cat /etc/drbd.d/r.res\n" + plain,
		}, "", inherited},
		"drbdsetup show": {map[string]string{
			"a.txt": "a$ drbdsetup show\nresource \"r\" { _this_host { node-id 0; } connection { _peer_node_id 1;\n" +
				"path { _this_host ipv4 192.0.2.1:7000; _remote_host ipv4 192.0.2.2:7000; }\nnet { transport \"rdma\"; max-buffers 2048 _is_default; } } }",
		}, "", "r rdma 0 2048 a=192.0.2.1:7000,=192.0.2.2:7000"},
	} {
		if got := summary(readPaths(t, filepath.Join(writeTree(t, c.files), c.entry))); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestAResourceWithoutItsCommonSectionIsMarked(t *testing.T) {
	root := writeTree(t, map[string]string{
		"r0.res":             "resource r0 { on a { address 192.0.2.1:7788; } on b { address 192.0.2.2:7788; } }",
		"global_common.conf": "common { net { protocol C; } }",
		"whole/drbd.conf":    `include "../r0.res";`,
	})
	for name, want := range map[string]bool{"r0.res": true, "whole/drbd.conf": false, ".": false} {
		var got []bool
		for _, config := range readPaths(t, filepath.Join(root, name)) {
			for _, connection := range config.Connections {
				got = append(got, connection.Alone)
			}
		}
		if len(got) != 1 || got[0] != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestMistakesAreNamedWithoutTheSecret(t *testing.T) {
	within := func(text string) string { return "resource r { " + twoHosts + text + "}" }
	for text, want := range map[string]string{
		within("net { transport rmda; }"):                               `line 3: DRBD has no transport of that name: "rmda" (did you mean "rdma"?)`,
		within("net { max_buffers 8000; }"):                             "line 3: an option's name is misspelt: max_buffers",
		within("net { max-buffers 31; }"):                               `line 3: max-buffers is out of range: "31"`,
		within("net { rcvbuf-size 99999999999G; }"):                     "rcvbuf-size is out of range",
		within("net { transport rdma\nshared-secret " + secret + "; }"): "line 3: an option does not have one value: 3 values",
		within("connection { host a; host c; }"):                        `none for "c" in r`,
		within("connection { host a; }"):                                "a path does not have two ends",
		within("on c { address 192.0.2.3; }"):                           "an address is malformed",
		within("net { shared-secret " + secret + " }"):                  `line 3: the statement does not end in ";"`,
		within("net { shared-secret \"" + secret + "; }"):               "line 3: a quotation mark is not closed",
		within("net {"):                   "line 1: the section is not closed",
		within("}"):                       "closes no section",
		within(strings.Repeat("a {", 99)): "over the limit",
	} {
		r := &parsedFiles{}
		_, err := r.offer(input.File{Path: "r.res"}, text)
		if got := fmt.Sprint(err, summary(r.configs())); !strings.Contains(got, want) || strings.Contains(got, secret) {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	for _, text := range []string{`resource "aws_instance" "a" { }`, `include "/etc/bind/named.conf.options";`, "global {\n umask = 077\n}", "system { host-name a; }", ""} {
		if used, err := (&parsedFiles{}).offer(input.File{Path: "a.conf"}, text); used || err != nil {
			t.Errorf("%q: %v, %v", text, used, err)
		}
	}
}

// sampleConnections counts the connections of each sample.
var sampleConnections = map[string]int{
	"drbd.conf": 0, "global_common.conf": 0, "drbd.conf.example": 13, "drbdctrl.res": 3, "release_9_1_1.res": 3, "floating-ipv6.res": 1,
	"stacked_multi_path_2sites_3nodes.res": 7, "nat-address.res": 1, "drbd_8.4.res": 1, "written-here/rdma-inheritance.conf": 4,
}

func TestSamplesParse(t *testing.T) {
	for name, want := range sampleConnections {
		configs := readPaths(t, samples.Path(t, "storage/drbd/"+name))
		if len(configs) != 1 || len(configs[0].Connections) != want || len(configs[0].Mistakes) > 0 || strings.Contains(summary(configs), "invalid") {
			t.Errorf("%s: want %d connections, got:\n%s", name, want, summary(configs))
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, tree := range trees {
		f.Add(tree.files["drbd.conf"])
	}
	f.Add("resource r { floating ipv6 [fe80::1%a]:1; stacked-on-top-of q { } connection-mesh { hosts a b c; } connection { path { address; host; } } }")
	f.Fuzz(func(t *testing.T, text string) {
		r := &parsedFiles{}
		_, _ = r.offer(input.File{Path: "etc/drbd.conf"}, text)
		for _, config := range r.configs() {
			for _, c := range config.Connections {
				if len(c.Paths) == 0 || c.MaxBuffers.Value() < 0 || c.ReceiveBuffer.Value() < 0 {
					t.Errorf("%+v", c)
				}
			}
		}
	})
}
