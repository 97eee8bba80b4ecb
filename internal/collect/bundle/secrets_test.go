package bundle

import (
	"encoding/json"
	"strings"
	"testing"
)

// In each text, "hunter" is part of every secret, and "kept" of all that must stay.
var secretTexts = map[string]string{
	"command lines": `hostname kept
username admin password 5 hunter;2 role network-admin
enable secret 0 hunter
snmp-server community hunter ro
snmp-server host 192.0.2.9 traps version 2c hunter
tacacs-server host 192.0.2.9 key 7 "hunter"
ntp authentication-key 1 md5 hunter 7
router bgp 65001
  neighbor 192.0.2.1 password 3 hunter
  router-id kept
key chain A
  key 1
    key-string hunter
interface Ethernet1
  ip ospf message-digest-key 1 md5 0 hunter
  service-policy type qos input KEY-kept
-----BEGIN RSA PRIVATE KEY-----
hunter
-----END RSA PRIVATE KEY-----
copy running-config scp://ops:hunter@kept/backup
nv set system aaa user ops hashed-password 'hunter'
nv set system message pre-login 'hunter
hunter'
nv set system hostname 'kept'
set protocols bgp group kept authentication-key "$9$hunter"
`,
	"braces": `system {
    host-name kept;
    root-authentication {
        encrypted-password "$6$hunter"; ## SECRET-DATA
    }
}
snmp {
    community hunter { authorization read-only; }
}
resource kept {
  net { shared-secret "a;hunter"; transport "kept"; }
}
`,
	"YAML": `- set:
    service:
      snmp-server:
        readonly-community:
          hunter: {}
    vrf: {neighbor: kept, password: hunter}
    qos: kept
- kind: Secret
  data:
    a: hunter
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"a": "hunter"}
    name: kept
  env:
  - name: A
    value: hunter
  bearerToken: hunter
  image: kept
`,
	"JSON":             "{\n\"SNMP_COMMUNITY\": {\n\"hunter\": {}},\n\"TACPLUS\": {\"global\": {\"passkey\": \"hunter\"}},\n\"BGP\": {\"auth_password\": 4711, \"name\": \"kept\"}}\n",
	"JSON on one line": `{"a":["key","kept"],"Password":"hun\"ter hunter","url":"https://a:hunter@kept","PORT":{"kept":{}}}`,
}

func TestSecretsGoAndSettingsStay(t *testing.T) {
	for name, text := range secretTexts {
		got := withoutSecrets(text)
		for _, counted := range []string{"kept", "\n"} {
			if strings.Contains(got, "hunter") || strings.Count(got, counted) != strings.Count(text, counted) {
				t.Errorf("%s: a secret stayed, or %q was lost:\n%s", name, counted, got)
			}
		}
		if strings.Count(got, "{")-strings.Count(got, "}") != 0 && name == "braces" {
			t.Errorf("the braces no longer match:\n%s", got)
		}
	}
}

func TestOfAnEnvironmentOnlyLonghornsToSStays(t *testing.T) {
	const variable = "LONGHORN_V2_REPLICA_TRANSPORT_TOS"
	asYAML := func(value string) string {
		return "- env:\n  - name: A\n    value: hunter\n  - name: " + variable + "\n    value: " + value + "\n  - name: B\n    value: hunter\n  name: im\n"
	}
	asJSON := func(value string) string {
		return `{"env": [{"name": "A", "value": "hunter"}, {"name": "` + variable + `", "value": ` + value + `}]}`
	}
	for text, want := range map[string]string{
		asYAML(`"32"`):       "- env:\n\n\n  - name: " + variable + "\n    value: \"32\"\n\n\n  name: im\n",
		asYAML(`"32hunter"`): "- env:\n\n\n\n\n\n\n  name: im\n",
		asJSON(`"32"`):       `{"env": [{"name": "` + variable + `", "value": "32"}]}`,
		asJSON(`"32hunter"`): `{"env": []}`,
	} {
		if got := withoutSecrets(text); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func FuzzWithoutSecrets(f *testing.F) {
	for _, text := range secretTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := withoutSecrets(text); strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("the lines moved:\n%s", got)
		} else if json.Valid([]byte(text)) && !json.Valid([]byte(got)) && !strings.ContainsAny(text, "$@-") {
			t.Errorf("no longer JSON:\n%s", got)
		}
	})
}
