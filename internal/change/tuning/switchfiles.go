package tuning

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rocevet/rocevet/internal/render/prose"
)

// frame is what stands around a file's commands, and the sentence on how to run it.
// FILE stands for the file's name, and NAME for a name that belongs to this change.
type frame struct{ start, end, use string }

// switchDialect is how a switch takes a script. The apply frame uses the system's safety net.
type switchDialect struct {
	extension, language, comment string
	apply, rollback              frame
	// checked matches the commands that were found in the vendor's manual or source, or in a published
	// configuration. docs/tune.md names the sources. A plan marks any other command.
	checked func() *regexp.Regexp
}

// commandForms takes one regular expression on each line, in which N is a number and W a word.
func commandForms(list string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		var forms []string
		for line := range strings.Lines(strings.TrimSpace(list)) {
			forms = append(forms, strings.NewReplacer("N", `[\d.,-]+`, "W", `\S+`).Replace(strings.TrimSpace(line)))
		}
		return regexp.MustCompile(`^(?:exit|` + strings.Join(forms, "|") + `)$`)
	})
}

// files returns the script and its rollback.
func (p switchPlan) files(s *script, d switchDialect) (files []File) {
	if len(s.steps) == 0 {
		return nil
	}
	name := fmt.Sprintf("rocevet-%08x", crc32.ChecksumIEEE([]byte(s.text(ApplyFile))))
	for _, role := range []FileRole{ApplyFile, RollbackFile} {
		around, commands := d.apply, s.text(role)
		if role == RollbackFile {
			around = d.rollback
		}
		file := File{Role: role, Name: p.stem + "." + string(role) + d.extension, Language: d.language}
		words := strings.NewReplacer("FILE", file.Name, "NAME", name)
		file.Use = words.Replace(around.use)
		file.Text = words.Replace(around.start) + p.markUnchecked(role, commands, d) + commands + words.Replace(around.end)
		files = append(files, file)
	}
	return files
}

// markUnchecked remarks on the commands that no source confirms, and returns a comment for each.
func (p switchPlan) markUnchecked(role FileRole, commands string, d switchDialect) (comments string) {
	const listed = 4
	var unchecked []string
	for line := range strings.Lines(commands) {
		command := strings.TrimSpace(line)
		if quoted := "`" + command + "`"; !d.checked().MatchString(command) && !slices.Contains(unchecked, quoted) {
			unchecked = append(unchecked, quoted)
			comments += d.comment + " Not checked against a manual or a published configuration: " + command + "\n"
		}
	}
	if len(unchecked) > 0 {
		file := map[FileRole]string{ApplyFile: "commands", RollbackFile: "rollback"}[role]
		p.remark(Unchecked, "", "no manual or published configuration confirms these lines of the "+file+": "+prose.Abridge(unchecked,
			listed))
	}
	return comments
}

// newScript returns a script whose objects get other names than those that an earlier plan has left on the switch.
func (p switchPlan) newScript() script {
	var inUse []string
	for _, port := range p.device.Ports {
		policies := port.QoS.Policies()
		inUse = append(inUse, policies.Queuing, policies.Pause, policies.Classifier, policies.FirstRule, port.QoS.Trust.Source().What)
		for _, lines := range policies.Queues {
			inUse = append(inUse, lines.Entry, lines.Curve)
		}
	}
	inUse = slices.DeleteFunc(inUse, func(text string) bool { return !strings.Contains(strings.ToUpper(text), ownPrefix) })
	slices.Sort(inUse)
	return script{salt: strings.Join(slices.Compact(inUse), "\n")}
}

const ownPrefix = "ROCEVET"

// nameFor returns a name for an object that its lines decide.
func (s *script) nameFor(lines []string) string {
	return fmt.Sprintf("%s_%08X", ownPrefix, crc32.ChecksumIEEE([]byte(s.salt+strings.Join(lines, "\n"))))
}

// unusedName returns the name itself, unless an earlier plan may have taken it.
func (s *script) unusedName(name string) string {
	if s.salt == "" {
		return name
	}
	return fmt.Sprintf("%s_%04X", name, uint16(crc32.ChecksumIEEE([]byte(s.salt))))
}
