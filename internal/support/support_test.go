package support

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/wire/capture/pcapfile"
	"github.com/rocevet/rocevet/internal/wire/capture/traffic"
	"github.com/rocevet/rocevet/profiles"
	"github.com/rogpeppe/go-internal/txtar"
)

// plantedSite returns a folder with every kind of input. Each "hunter" in it is a made-up secret.
func plantedSite(t *testing.T) (folder string, files map[string][]byte) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/planted.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files = map[string][]byte{}
	for _, file := range archive.Files {
		files[file.Name] = file.Data
	}
	var capture bytes.Buffer
	writer := pcapfile.NewNgWriter(&capture)
	traffic.Generate(traffic.Scenario{Packets: 200, Handshake: true, Loss: 0.1, Pause: 0.05}, func(r *pcapfile.Record) { writer.Write(r, "hunter") })
	if err := writer.Flush(); err != nil {
		t.Fatal(err)
	}
	files["gpu01.pcapng"] = capture.Bytes()
	t.Chdir(t.TempDir())
	if err := os.Mkdir("site", 0o700); err != nil {
		t.Fatal(err)
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join("site", name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return "site", files
}

func gunzip(t *testing.T, data []byte) []byte {
	t.Helper()
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(reader)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// pack returns a bundle's members, and fails if its findings are not those of the inputs.
func pack(t *testing.T, c Case, profile string) (*Packed, map[string]string) {
	t.Helper()
	var err error
	if c.Profile, err = profiles.Parse("site.yaml", []byte("version: 1\n"+profile)); err != nil {
		t.Fatal(err)
	}
	packed, err := c.Pack(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if packed.Changed != nil {
		t.Errorf("a finding changed: %+v", *packed.Changed)
	}
	var out bytes.Buffer
	if err := packed.Write(&out); err != nil {
		t.Fatal(err)
	}
	members, archive := map[string]string{}, tar.NewReader(bytes.NewReader(gunzip(t, out.Bytes())))
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		data, _ := io.ReadAll(archive)
		if strings.HasSuffix(header.Name, ".gz") {
			data = gunzip(t, data)
		}
		members[strings.TrimPrefix(header.Name, "rocevet-bundle/")] = string(data)
	}
	return packed, members
}

func expectNowhere(t *testing.T, members map[string]string, pattern string) {
	t.Helper()
	unwanted := regexp.MustCompile(`.{0,40}(?i:` + pattern + `).{0,20}`)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		for _, found := range unwanted.FindAllString(name+"\n"+members[name], 5) {
			t.Errorf("%s holds %q", name, found)
		}
	}
}

func TestNoPlantedSecretIsInABundle(t *testing.T) {
	folder, files := plantedSite(t)
	_, members := pack(t, Case{Inputs: []string{folder}}, "")
	expectNowhere(t, members, "hunter|424242")
	for name, data := range files {
		kept, isStored := members["inputs/site/"+name]
		switch {
		case strings.HasPrefix(name, "unread") || strings.HasSuffix(name, ".pcapng"):
			if isStored {
				t.Errorf("%s is stored", name)
			}
		case strings.TrimSpace(kept) == "" || strings.Count(kept, "\n") != bytes.Count(data, []byte("\n")):
			t.Errorf("%s is lost, or its lines have moved:\n%s", name, kept)
		}
	}
	if !strings.Contains(members["report.json"], "site/unread.json") {
		t.Error("the bundle's audit does not name the file that could not be read")
	}
}

func TestRedactionLeavesNoNameOrAddress(t *testing.T) {
	folder, _ := plantedSite(t)
	packed, members := pack(t, Case{Inputs: []string{folder}, Redact: true}, "")
	expectNowhere(t, members, `hunter|gpu0|leaf\d|spine\d|store\d|acme|198\.18\.7\.|c612:0701|a1:?b2:?c3|2001:db8:77`)
	if !slices.Contains(slices.Collect(maps.Values(packed.Renamed)), "198.18.7.1") {
		t.Errorf("the list of what was renamed is %v", packed.Renamed)
	}
}

func TestIncludedFilesAreStoredWholeAndNotAudited(t *testing.T) {
	_, files := plantedSite(t)
	_, members := pack(t, Case{Inputs: []string{"site/leaf1.cfg"}, Include: []string{"site/leaf2.cfg"}}, "")
	if members["included/site/leaf2.cfg"] != string(files["leaf2.cfg"]) {
		t.Errorf("the included file became %q", members["included/site/leaf2.cfg"])
	}
	var out bytes.Buffer
	packed, _ := pack(t, Case{Inputs: []string{"site/leaf1.cfg"}, Include: []string{"site"}}, "")
	if err := packed.Write(&out); err != nil {
		t.Fatal(err)
	}
	model, _, err := Case{Inputs: []string{"-"}, Stdin: out.Bytes()}.gather(t.Context())
	if err != nil || len(model.Devices) != 1 || len(model.Captures) > 0 {
		t.Errorf("an audit of the bundle read more than its input: %v", err)
	}
}

func TestADamagedCaptureStaysDamaged(t *testing.T) {
	_, files := plantedSite(t)
	whole := files["gpu01.pcapng"]
	for _, damaged := range [][]byte{whole[:len(whole)-10], append(bytes.Clone(whole), bytes.Repeat([]byte{1}, 40)...)} {
		_, members := pack(t, Case{Inputs: []string{"-"}, Stdin: damaged}, "")
		if !strings.Contains(members["report.json"], " at offset ") {
			t.Error("the bundle's report shows no damage")
		}
	}
}

func TestAProfileFollowsTheNewNames(t *testing.T) {
	plantedSite(t)
	const profile = "waivers:\n- {rule: pfc/headroom, device: \"leaf*\", expires: 2099-01-01, reason: leaf2 is being moved}\n"
	_, members := pack(t, Case{Inputs: []string{"site/leaf1.cfg", "site/leaf2.cfg"}, Redact: true}, profile)
	expectNowhere(t, members, `leaf[\d*]`)
}

func TestWhatWasNotReadStaysUnread(t *testing.T) {
	_, files := plantedSite(t)
	cut, _, _ := bytes.Cut(files["leaf1.cfg"], []byte(" no-drop"))
	err := errors.Join(
		os.Mkdir("damaged", 0o700),
		os.WriteFile("damaged/leaf1.cfg", cut, 0o600),
		os.WriteFile("damaged/leaf7.cfg", nil, 0o600),
		os.WriteFile("damaged/leaf8.cfg", []byte("sysname leaf8\nsnmp-agent community read hunter\n"), 0o600),
		os.WriteFile("damaged/README", []byte("hunter"), 0o600),
	)
	if err != nil {
		t.Fatal(err)
	}
	_, members := pack(t, Case{Inputs: []string{"damaged"}}, "")
	expectNowhere(t, members, "hunter|README")
	if count := strings.Count(members["report.json"], `"rule": "input/unread"`); count < 2 {
		t.Errorf("the bundle's audit has %d findings of input/unread", count)
	}
}
