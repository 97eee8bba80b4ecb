package bundle

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

const redacted = "REDACTED"

// secretWords name a secret, or a part of a configuration that holds some and no QoS.
const secretWords = `password|passwd|passphrase|passkey|secrets?|token|credentials?|psk|cak|md5|community|keys?|sshkey|keychain|certificates?|` +
	`auth|authentication|aaa|login|username|snmp|tacacs|tacplus|radius|ldap|macsec|ssh|env|last-applied-configuration`

var (
	// secretName fits a key such as SNMP_COMMUNITY, hashed-password or authToken.
	secretName = regexp.MustCompile(`(?i:(?:^|[^a-z])(?:` + secretWords + `)(?:$|[^a-z]))|[a-z](?:Password|Secret|Token|Key)`)
	// secretKeyword is a word of a command line, whose names may be in capitals, or a key before ":" or "=".
	secretKeyword = regexp.MustCompile(`(?:^|[\s{;])(?:[a-z0-9-]*-)?(?:` + secretWords + `)(?:-[a-z0-9-]*)?(?:\s|$)`)
	assignedName  = regexp.MustCompile(`([\w./-]+)["']?(?::(?:\s|$)|\s*=)`)
	// secretValue tells a secret by its form: a crypt hash, or a URL's password.
	secretValue = regexp.MustCompile(`\$(?:[0-9][a-z]?|y|sha1|pbkdf2)\$[^\s"';,]+|://[^\s/@:]*:[^\s/@]+@`)
	pemBlock    = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]+-----.*?(?:-----END [A-Z ]+-----|$)`)
	// longValue is a banner, key or snippet of NVUE's that spans lines. Without its opening quote, the others would read as commands.
	longValue = regexp.MustCompile(`(?m)^(.*\bnv set system [^'"\n]*)(?:'[^'\n]*\n[^']*'|"[^"\n]*\n[^"]*")`)
	// pfcSummary is a line of `dcb pfc show`, which names MACsec and holds the cable length.
	pfcSummary = regexp.MustCompile(`^\s*pfc-cap \d+ macsec-bypass (?:on|off) delay \d+\s*$`)
	secretKind = regexp.MustCompile(`"?kind"?:\s*"?Secret`)
	// bracedLine is a line of Junos or DRBD, and statementEnd what ends a value in it, outside quotes.
	bracedLine   = regexp.MustCompile(`(?:;|\s[{}])\s*(?:#.*)?$`)
	statementEnd = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"|[^";{])*(;.*|\{\s*)$`)
)

// The one variable of a pod's environment that a rule judges stays, if it is a number.
var (
	tosInYAML = regexp.MustCompile(`^ *- name: ` + fabric.ToSVariable + `\n *value: ["']?\d{1,3}["']?$`)
	tosInJSON = regexp.MustCompile(`\{\s*"name":\s*"` + fabric.ToSVariable + `",\s*"value":\s*"(\d{1,3})"\s*\}`)
)

func newlinesOf(text string) string { return strings.Repeat("\n", strings.Count(text, "\n")) }

// withoutSecrets removes passwords, keys, communities and the like from a
// configuration in any syntax. It keeps line numbers, and keeps JSON valid.
func withoutSecrets(text string) string {
	hasSecretObjects := secretKind.MatchString(text)
	isSecret := func(name string) bool {
		return secretName.MatchString(name) || (hasSecretObjects && (name == "data" || name == "stringData"))
	}
	if json.Valid([]byte(text)) {
		return withoutSecretForms(withoutSecretMembers(text, isSecret))
	}
	text = longValue.ReplaceAllStringFunc(text, func(command string) string {
		return longValue.ReplaceAllString(command, "${1}"+redacted) + newlinesOf(command)
	})
	return withoutSecretLines(withoutSecretForms(text), isSecret)
}

func withoutSecretForms(text string) string {
	text = pemBlock.ReplaceAllStringFunc(text, func(block string) string { return redacted + newlinesOf(block) })
	return secretValue.ReplaceAllStringFunc(text, func(value string) string {
		if strings.HasPrefix(value, "://") {
			return "://" + redacted + "@"
		}
		return redacted
	})
}

// withoutSecretMembers empties the members of valid JSON that have a secret's name.
func withoutSecretMembers(text string, isSecret func(string) bool) string {
	var out strings.Builder
	decoder, copied := json.NewDecoder(strings.NewReader(text)), 0
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if err != nil {
			return out.String() + text[copied:]
		}
		name, isString := token.(string)
		if !isString || !strings.HasPrefix(strings.TrimLeft(text[decoder.InputOffset():], " \t\r\n"), ":") || !isSecret(name) {
			continue
		}
		var value json.RawMessage
		_ = decoder.Decode(&value) // the text is valid
		empty := map[byte]string{'{': "{}", '[': "[]", '"': `"` + redacted + `"`}[value[0]]
		if empty == "" {
			empty = "null"
		}
		if tos := tosInJSON.FindSubmatch(value); tos != nil && name == "env" {
			empty = fmt.Sprintf(`[{"name": %q, "value": %q}]`, fabric.ToSVariable, tos[1])
		}
		end := int(decoder.InputOffset())
		out.WriteString(text[copied:end-len(value)] + empty + newlinesOf(string(value)))
		copied = end
	}
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// withoutSecretLines cuts each line after a secret's name, and blanks the lines under it.
func withoutSecretLines(text string, isSecret func(string) bool) string {
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines); i++ {
		cut, found := cutSecrets(lines[i], isSecret)
		if !found || pfcSummary.MatchString(lines[i]) {
			continue
		}
		// In YAML a list's item starts left of its first key, and a key's list may start under it.
		depth, opensList := len(cut)-len(strings.TrimLeft(cut, " \t-")), strings.HasSuffix(strings.TrimSpace(lines[i]), ":")
		for lines[i] = cut; i+1 < len(lines); i++ {
			next, indent := strings.TrimSpace(lines[i+1]), indentOf(lines[i+1])
			if under := next == "" || indent > depth || (opensList && indent == depth && strings.HasPrefix(next, "- ")); !under {
				break
			}
			if i+2 < len(lines) && tosInYAML.MatchString(lines[i+1]+"\n"+lines[i+2]) {
				i++
				continue
			}
			lines[i+1] = ""
		}
	}
	return strings.Join(lines, "\n")
}

// cutSecrets returns the line without its secrets, and whether it names any.
func cutSecrets(line string, isSecret func(string) bool) (string, bool) {
	at := len(line) + 1
	if match := secretKeyword.FindStringIndex(line); match != nil {
		at = match[1]
	}
	for _, match := range assignedName.FindAllStringSubmatchIndex(line, -1) {
		if match[1] < at && isSecret(line[match[2]:match[3]]) {
			at = match[1]
		}
	}
	if at > len(line) || strings.TrimSpace(line[at:]) == "" {
		return line, at <= len(line)
	}
	if match := statementEnd.FindStringSubmatch(line[at:]); match != nil && bracedLine.MatchString(line) {
		rest, _ := cutSecrets(match[1], isSecret)
		return line[:at] + redacted + rest, true
	}
	return line[:at] + redacted, true
}
