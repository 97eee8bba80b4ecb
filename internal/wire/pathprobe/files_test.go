package pathprobe

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTargetList(t *testing.T) {
	want := []string{"192.0.2.1", "node2:15000", "2001:db8::3", "[2001:db8::4]:15000"}
	for _, text := range []string{
		"192.0.2.1\nnode2:15000\n2001:db8::3\n[2001:db8::4]:15000",
		"\ufeff# rack 1\r\n192.0.2.1, node2:15000  # spare\r\n\r\n\"2001:db8::3\";[2001:db8::4]:15000\r\n",
	} {
		if got, err := ReadTargets("-", strings.NewReader(text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"192.0.2.1\nnode2:99999":         "-:2: ",
		"# none":                         "names no target",
		strings.Repeat("a\n", maxFile+1): "1 MiB",
	} {
		if _, err := ReadTargets("-", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestKeyFile(t *testing.T) {
	const key, binary = "0123456789abcdef", "\x00\x9c\x01\xff\x00\x00\x80\x02\xfe\x03\x00\x00\x91\x04\xc0\x05\n"
	for content, want := range map[string]string{key: key, "\ufeff" + key + " \r\n": key, binary: binary, key[1:] + "\n": ""} {
		name := filepath.Join(t.TempDir(), "key")
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := ReadKey(name); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", content, got, err)
		}
	}
}

func FuzzTargetList(f *testing.F) {
	f.Add([]byte("192.0.2.1, [2001:db8::4]:15000 # rack 1\nnode2"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if targets, err := parseTargets("list", data); (err == nil) == (len(targets) == 0) {
			t.Errorf("got %q, %v", targets, err)
		}
	})
}
