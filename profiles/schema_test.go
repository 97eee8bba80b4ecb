package profiles

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

func validateWithSchema(t *testing.T, profile []byte) error {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema()))
	must(err)
	compiler := jsonschema.NewCompiler()
	must(compiler.AddResource("profile.schema.json", document))
	compiled, err := compiler.Compile("profile.schema.json")
	must(err)

	var keys any
	must(yaml.Unmarshal(profile, &keys))
	asJSON, err := json.Marshal(keys)
	must(err)
	keys, err = jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
	must(err)
	return compiled.Validate(keys)
}

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	files, _ := filepath.Glob("builtin/*.yaml")
	for _, file := range append(files, storedProfile) {
		text, err := os.ReadFile(file)
		if err == nil {
			err = validateWithSchema(t, text)
		}
		if err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
	for _, keys := range []string{"rocee: {}", "roce: {dscp: 64}", "roce: {mtu: 9000}", "trust: all", "severity: {net/mtu: loud}", "waivers: [{rule: net/mtu}]"} {
		if validateWithSchema(t, []byte("version: 1\n"+keys)) == nil {
			t.Errorf("the schema accepts %s", keys)
		}
	}
}
