package pathprobe

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// savedResult returns what the leaf-spine lab measured from node1, with one
// spine dropping packets above 1500 bytes.
func savedResult(t testing.TB) string {
	data, err := os.ReadFile("../../../testdata/probe/node1.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func readSaved(texts ...string) (*fabric.Fabric, error) {
	var reader savedPaths
	for _, text := range texts {
		if _, err := reader.Read(input.Block{File: "saved.json", Text: text}); err != nil {
			return nil, err
		}
	}
	model := &fabric.Fabric{}
	addLatestPaths([]*savedPaths{&reader}, model)
	return model, nil
}

func TestSavedResultOpensWhole(t *testing.T) {
	model, err := readSaved(savedResult(t))
	if err != nil {
		t.Fatal(err)
	}
	again, err := json.MarshalIndent(fabric.StoredPaths{Schema: fabric.PathSchema, Paths: model.Paths}, "", "  ")
	if err != nil || string(again)+"\n" != strings.ReplaceAll(savedResult(t), "\r", "") {
		t.Errorf("%v: written again as\n%s", err, again)
	}
}

func TestLatestResultOfAPathIsKept(t *testing.T) {
	older := savedResult(t)
	newer := strings.ReplaceAll(older, `"at": "20`, `"at": "21`)
	for _, texts := range [][]string{{older, newer}, {newer, older}, {newer + older}} {
		model, err := readSaved(texts...)
		if err != nil || len(model.Paths) != 2 || model.Paths[0].At.Year() < 2100 || len(model.Notes) != 2 {
			t.Errorf("%v: %+v", err, model)
		}
	}
}

func TestDamagedResultIsRefused(t *testing.T) {
	saved := savedResult(t)
	for want, text := range map[string]string{
		"unexpected EOF":      saved[:len(saved)/2],
		"invalid character":   saved + "}" + saved,
		"upgrade rocevet":     strings.Replace(saved, "/v1", "/v2", 1),
		"holds no paths":      `{"schema": "rocevet.probe/v1"}`,
		"names no node":       `{"schema": "rocevet.probe/v1", "paths": [null]}`,
		"above 63":            strings.Replace(saved, `"dscp": 26`, `"dscp": 64`, 1),
		"cannot have arrived": strings.Replace(saved, `"arrived": 20`, `"arrived": 21`, 1),
		"and the path 33":     strings.Replace(saved, `"source_ports": "`, `"source_ports": "1,`, 1),
	} {
		if _, err := readSaved(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzSavedResult(f *testing.F) {
	f.Add(savedResult(f))
	f.Add(`{"probe":{"schema":"rocevet.probe/v1","paths":[{"node":"a","target":"[::1]:1","verbs":{"large":{}}}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if model, err := readSaved(text); err == nil {
			fired(t, model.Paths...)
		}
	})
}
